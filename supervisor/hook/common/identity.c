/* Which controller or node of a slurm.conf this container is. */
#include "hook/common/identity.h"

#include <limits.h>
#include <netdb.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/slurm/client/endpoint.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

static const char *full_host(void)
{
	static char name[HOST_NAME_MAX + 1];

	gethostname(name, sizeof(name) - 1);
	return name;
}

const char *identity_host(void)
{
	static char name[HOST_NAME_MAX + 1];

	memcpy(name, full_host(), sizeof(name));
	name[strcspn(name, ".")] = '\0';
	return name;
}

bool identity_is_this_host(const char *name)
{
	return text_equal(name, identity_host()) || text_equal(name, full_host()) ||
	       strcasecmp(name, "localhost") == 0;
}

/* The hosts that are named as controllers, primary first, without their addresses. */
static void list_controllers(const struct conf *conf, struct list *names)
{
	conf_get_all(conf, "SlurmctldHost", names);
	if (names->count == 0 && conf_get(conf, "ControlMachine") != NULL) {
		list_add(names, conf_get(conf, "ControlMachine"));
		conf_get_all(conf, "BackupController", names);
	}
	for (size_t i = 0; i < names->count; i++)
		names->items[i][strcspn(names->items[i], "(")] = '\0';
}

static bool names_this_host(const char *alternatives)
{
	AUTO_LIST struct list names = list_of(alternatives, ",");

	for (size_t i = 0; i < names.count; i++)
		if (identity_is_this_host(names.items[i]))
			return true;
	return false;
}

static int check_user(const struct conf *conf, struct buffer *error)
{
	const char *name = text_or(conf_get(conf, "SlurmUser"), "root");
	const struct passwd *user = getpwnam(name);

	if (geteuid() == 0 || user == NULL || user->pw_uid == geteuid())
		return 0;
	return conf_say(conf_find(conf, "SlurmUser"), error,
			"SlurmUser is %s (uid %u), but this container runs as uid %u; set "
			"SlurmUser=slurm and run it as root or as uid 401",
			name, user->pw_uid, geteuid());
}

int identity_controller_rank(const struct conf *conf)
{
	AUTO_LIST struct list names = {0};

	list_controllers(conf, &names);
	for (size_t i = 0; i < names.count; i++)
		if (names_this_host(names.items[i]))
			return (int)i;
	return names.count == 0 ? 0 : -1;
}

int identity_check_controller(const struct conf *conf, struct buffer *error)
{
	const struct conf_line *line = conf_find(conf, "SlurmctldHost");
	AUTO_LIST struct list names = {0};
	AUTO_FREE char *all = NULL;

	list_controllers(conf, &names);
	line = line != NULL ? line : conf_find(conf, "ControlMachine");
	all = list_join(&names, " and ");
	if (names.count > MOST_CONTROLLERS)
		return conf_say(line, error, "there are more than %d controllers",
				MOST_CONTROLLERS);
	if (identity_controller_rank(conf) >= 0)
		return check_user(conf, error);
	return conf_say(
		line, error,
		"SlurmctldHost is %s, but this container's hostname is %s; change one of them", all,
		identity_host());
}

/* The user may have given slurmd arguments that say which node it is. */
static struct list slurmd_arguments(void)
{
	AUTO_BUFFER struct buffer launch = {0};
	struct list arguments = {0};

	file_read_in(paths_runtime(), "services/slurmd/" LAUNCH_FILE, &launch);
	record_get_list(&launch, "command", &arguments);
	record_get_list(&launch, "args", &arguments);
	return arguments;
}

static const struct slurm_node *find_by_hostname(const struct nodes *nodes, const char *hostname)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (text_equal(nodes->items[i].hostname, hostname))
			return &nodes->items[i];
	return NULL;
}

/* The value of an option, which is either joined to `prefix` or follows `option`. */
static char *given_value(const char *option, const char *prefix)
{
	AUTO_LIST struct list arguments = slurmd_arguments();

	for (size_t i = 0; i < arguments.count; i++) {
		const char *word = arguments.items[i];

		if (text_equal(word, option))
			return string_copy(arguments.items[i + 1]);
		if (text_starts(word, prefix))
			return string_copy(word + strlen(prefix));
	}
	return NULL;
}

char *identity_given_name(void)
{
	const char *variable = text_or(getenv("SLURM_INIT_NODE_NAME"), "");
	char *argument = given_value("-N", "-N");

	return argument != NULL || *variable == '\0' ? argument : string_copy(variable);
}

char *identity_given_attributes(void)
{
	return given_value("--conf", "--conf=");
}

const struct slurm_node *identity_node(const struct nodes *nodes)
{
	AUTO_FREE char *given = identity_given_name();
	const struct slurm_node *node;
	const struct hostent *host;

	if (given != NULL || nodes->count == 0)
		return given != NULL ? nodes_find(nodes, given) : NULL;
	if ((node = find_by_hostname(nodes, identity_host())) != NULL ||
	    (node = find_by_hostname(nodes, full_host())) != NULL)
		return node;
	host = gethostbyname(full_host());
	node = host != NULL ? find_by_hostname(nodes, host->h_name) : NULL;
	for (size_t i = 0; node == NULL && host != NULL && host->h_aliases[i] != NULL; i++)
		node = find_by_hostname(nodes, host->h_aliases[i]);
	return node != NULL ? node : find_by_hostname(nodes, "localhost");
}

char *identity_name(const struct nodes *nodes)
{
	const struct slurm_node *node = identity_node(nodes);
	char *given = identity_given_name();

	return given != NULL ? given : string_copy(node != NULL ? node->name : identity_host());
}

bool identity_has_own_arguments(void)
{
	AUTO_LIST struct list arguments = slurmd_arguments();

	for (size_t i = 0; i < arguments.count; i++)
		if (text_starts(arguments.items[i], "-Z") || text_starts(arguments.items[i], "-F"))
			return true;
	return false;
}

int identity_check_node(const struct conf *conf, const struct nodes *nodes, struct buffer *error)
{
	const char *limit = conf_get(conf, "MaxNodeCount"), *select = conf_get(conf, "SelectType");
	bool has_room = limit != NULL && strtoll(limit, NULL, 10) > (int64_t)nodes->count;
	AUTO_LIST struct list known = {0};
	AUTO_FREE char *summary = NULL;

	if (identity_has_own_arguments() || identity_node(nodes) != NULL ||
	    (has_room && (select == NULL || strstr(select, "cons_tres") != NULL)))
		return 0;
	for (size_t i = 0; i < nodes->count; i++)
		list_add(&known, nodes->items[i].hostname);
	summary = known.count > 0 ? list_summary(&known) : string_copy("no node at all");
	return conf_say(NULL, error,
			"this container's hostname is %s, but the NodeName lines name %s; add it, "
			"change the hostname, or let it join as a dynamic node with %s",
			identity_host(), summary,
			has_room ? "SelectType=select/cons_tres"
				 : "a MaxNodeCount above the number of those");
}
