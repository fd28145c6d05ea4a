/* Asking the running cluster, through Slurm's own clients. */
#include "hook/slurm/client/ask.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

enum { CONNECT_TIMEOUT_S = 2, ANSWER_TIMEOUT_MS = 15000 };

static int64_t last_moment_ms = NEVER;

enum ask_result ask_port(const char *host, const char *port)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct timeval patience = {.tv_sec = CONNECT_TIMEOUT_S};
	enum ask_result result = ASK_FAILED;
	struct addrinfo *found;

	if (getaddrinfo(host, port, &hints, &found) != 0)
		return ASK_FAILED;
	for (const struct addrinfo *at = found; at != NULL && result != ASK_ANSWERED;
	     at = at->ai_next) {
		AUTO_CLOSE int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (fd < 0)
			continue;
		setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
		if (connect(fd, at->ai_addr, at->ai_addrlen) == 0)
			result = ASK_ANSWERED;
		else if (errno == ECONNREFUSED)
			result = ASK_NOBODY;
	}
	freeaddrinfo(found);
	return result;
}

char *ask_controller_address(const struct conf *conf)
{
	static const char *const keys[] = {"SlurmctldAddr", "SlurmctldHost", "ControlAddr",
					   "ControlMachine"};
	AUTO_LIST struct list values = {0};
	const char *address;

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		conf_get_all(conf, keys[i], &values);
	address = values.count > 0 ? values.items[0] : "localhost";
	address = strchr(address, '(') != NULL ? strchr(address, '(') + 1 : address;
	return string_copy_part(address, strcspn(address, "),"));
}

enum ask_result ask_controller_port(const struct conf *conf)
{
	const char *ports = conf_get(conf, "SlurmctldPort");
	AUTO_FREE char *address = ask_controller_address(conf);
	AUTO_FREE char *port = ports != NULL ? string_copy_part(ports, strcspn(ports, "-")) : NULL;

	return ask_port(address, port != NULL ? port : "6817");
}

/* The mount is the last resort: at boot nothing is staged yet, and slurmdbd has no copy at all. */
bool ask_find_controller(struct conf *conf)
{
	AUTO_FREE char *mount = path_join(paths_config(), "slurm");
	const char *places[] = {LIVE_CONF_DIR, FETCHED_CONF_DIR, mount};
	const char *server = getenv("SLURM_CONF_SERVER");
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list parts = {0};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		if (conf_read(conf, places[i], SLURM_CONF, &text) == 0)
			return true;
		conf_free(conf);
	}
	if (server == NULL)
		return false;
	buffer_truncate(&text, 0);
	buffer_append(&text, server, strcspn(server, ",\n "));
	list_split(&parts, text.data, ":");
	buffer_truncate(&text, 0);
	buffer_printf(&text, "SlurmctldHost=%s\nSlurmctldPort=%s\n",
		      parts.count > 0 ? parts.items[0] : "localhost",
		      parts.count > 1 ? parts.items[1] : "6817");
	conf_append(conf, "SLURM_CONF_SERVER", 1, text.data);
	return true;
}

bool ask_needs_daemon(void)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (conf_read_live(&conf, &ignored) < 0)
		return file_exists(LIVE_CONF_DIR "/slurm.key") ||
		       file_exists(LIVE_CONF_DIR "/slurm.jwks");
	return conf_get(&conf, "AuthType") != NULL &&
	       text_same_word(path_name(conf_get(&conf, "AuthType")), "slurm");
}

void ask_until(int64_t deadline_ms)
{
	last_moment_ms = deadline_ms;
}

enum ask_result ask(const char *conf_path, const char *const *argv, struct buffer *answer)
{
	AUTO_LIST struct list settings = {0};
	AUTO_BUFFER struct buffer output = {0};
	AUTO_FREE char *prefix = string_format("%s: ", argv[0]);
	int64_t left_ms = MAX(last_moment_ms - clock_now_ms(), 1);
	char *rest, *line;
	int code;

	/* What an admin has set for their own listings must not hide a job from ours. */
	list_split(&settings,
		   "SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS "
		   "SQUEUE_STATES SQUEUE_USERS SQUEUE_FORMAT2 SLURM_CLUSTERS SLURM_JWT SLURM_JSON "
		   "SLURM_YAML",
		   " ");
	if (conf_path != NULL)
		list_adopt(&settings, string_format("SLURM_CONF=%s", conf_path));
	code = child_run(argv, &settings, MIN(left_ms, ANSWER_TIMEOUT_MS), &output);
	if (code != 0) {
		buffer_printf(answer, "%s",
			      code == CHILD_TIMED_OUT ? ASK_TIMED_OUT : buffer_text(&output));
		return ASK_FAILED;
	}
	for (rest = output.data; (line = text_next_line(&rest)) != NULL;)
		if (!text_starts(line, prefix))
			buffer_printf(answer, "%s\n", line);
	return ASK_ANSWERED;
}

enum ask_result ask_config(struct buffer *answer)
{
	return ask(NULL, (const char *[]){"scontrol", "show", "config", NULL}, answer);
}

enum ask_result ask_controller(const struct conf *conf, const char *conf_path,
			       const char *const *argv, struct buffer *answer)
{
	enum ask_result result = ask_controller_port(conf);

	if (result == ASK_ANSWERED)
		return ask(conf_path, argv, answer);
	buffer_add(answer, result == ASK_NOBODY ? "it is not running" : "it cannot be reached");
	return result;
}

char *ask_field(const char *line, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = line; (at = strstr(at, key)) != NULL; at++)
		if ((at == line || at[-1] == ' ') && at[length] == '=')
			return string_copy_part(at + length + 1, strcspn(at + length + 1, " \n"));
	return string_copy("");
}

char *ask_setting(const char *answer, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = answer; line != NULL; line = strchr(line, '\n')) {
		const char *value;

		line += *line == '\n';
		if (strncasecmp(line, key, length) != 0)
			continue;
		value = line + length + strspn(line + length, " ");
		if (text_starts(value, "= "))
			return string_copy_part(value + 2, strcspn(value + 2, "\n"));
	}
	return NULL;
}
