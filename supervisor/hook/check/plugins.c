/* Whether the plugins that slurm.conf and plugstack.conf name are installed. A client loads few of
 * them, and the trial none of slurmd's. */
#include <glob.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/common/slurm_tree.h"
#include "hook/slurm/client/parse.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* Names that are not those of a plugin's file. */
static const struct plugin_alias {
	const char *kind; /* of plugin that the key takes */
	const char *plugin;
	const char *instead; /* the file that Slurm loads for it; "" if it needs none */
	const char *advice;  /* for a plugin that Slurm has dropped */
} aliases[] = {
	{"accounting_storage", "accounting_storage/filetxt",
	 .advice = "use JobCompType=jobcomp/filetxt, or slurmdbd"},
	{"acct_gather_energy", "acct_gather_energy/rsmi", .instead = "acct_gather_energy/gpu"},
	{"acct_gather_interconnect", "acct_gather_infiniband/ofed",
	 .instead = "acct_gather_interconnect/ofed"},
	{"cred", "auth/munge", .instead = "cred/munge"},
	{"cred", "auth/none", .instead = "cred/none"},
	{"cred", "auth/slurm", .instead = "auth/slurm"},
	{"cred", "cred/slurm", .instead = "auth/slurm"},
	{"cred", "crypto/munge", .instead = "cred/munge"},
	{"mpi", "mpi/openmpi", .instead = ""},
	{"namespace", "job_container/tmpfs", .instead = "namespace/tmpfs"},
	{"select", "select/cons_res", .advice = "use SelectType=select/cons_tres"},
	{"select", "select/serial", .advice = "use SelectType=select/cons_tres"},
	{"topology", "topology/default", .instead = "topology/flat"},
};

/* With no PluginDir, they are wherever the packagers of this Slurm put them. */
static void list_directories(const struct conf *conf, struct list *directories)
{
	const char *given = conf_get(conf, "PluginDir");
	glob_t found = {0};

	if (given != NULL) {
		list_split(directories, given, ":");
		return;
	}
	if (glob(SLURM_PLUGIN_DIRECTORIES "/select_cons_tres.so", GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			list_adopt(directories, path_parent(found.gl_pathv[i]));
	globfree(&found);
}

static bool has_file(const struct list *directories, const char *name)
{
	if (name[0] == '/')
		return file_exists(name);
	for (size_t i = 0; i < directories->count; i++) {
		AUTO_FREE char *path = path_join(directories->items[i], name);

		if (file_exists(path))
			return true;
	}
	return directories->count == 0;
}

static bool has_plugin(const struct list *directories, const char *plugin)
{
	AUTO_FREE char *name = string_format("%s.so", plugin);

	name[strcspn(name, "/")] = '_';
	return has_file(directories, name);
}

bool plugins_has(const struct conf *conf, const char *plugin)
{
	AUTO_LIST struct list directories = {0};

	list_directories(conf, &directories);
	return has_plugin(&directories, plugin);
}

static const struct plugin_alias *find_alias(const char *kind, const char *plugin)
{
	static const struct plugin_alias none = {0};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (text_equal(kind, aliases[i].kind) && text_equal(plugin, aliases[i].plugin))
			return &aliases[i];
	return &none;
}

/* Slurm has "none" built in, for all but two kinds. The letter case of a name counts. */
static int check_name(struct review *review, const struct list *directories, const struct key *key,
		      const char *name)
{
	const struct conf_line *line = keys_line(&review->next.conf, key->name);
	const char *spelling = conf_line_get(line, key->name) != NULL ? key->name : key->old_name;
	struct buffer *rejections = &review->hook->rejections;
	bool whole = strchr(name, '/') != NULL;
	AUTO_FREE char *plugin =
		whole ? string_copy(name) : string_format("%s/%s", key->plugin, name);
	const struct plugin_alias *alias = find_alias(key->plugin, plugin);
	bool known =
		alias->instead != NULL
			? has_plugin(directories, alias->instead) || has_plugin(directories, plugin)
			: text_starts(plugin, key->plugin) && has_plugin(directories, plugin);

	if ((strcasecmp(path_name(name), "none") == 0 && strcmp(key->plugin, "auth") != 0 &&
	     strcmp(key->plugin, "proctrack") != 0) ||
	    text_equal(alias->instead, "") ||
	    (known && (whole ? !key->no_whole_name : key->short_name)))
		return 0;
	if (known)
		return conf_say(line, rejections, "%s needs the plugin's %s name: %s", spelling,
				whole ? "short" : "whole", whole ? path_name(plugin) : plugin);
	conf_say(line, rejections, "%s names %s, a plugin that this Slurm does not have", spelling,
		 name);
	if (alias->advice != NULL)
		buffer_printf(rejections, "; newer Slurm has dropped %s: %s", name, alias->advice);
	return -1;
}

/* Every installation of Slurm has one of these two plugins. */
static int check_directories(struct review *review, const struct list *directories)
{
	const struct conf *conf = &review->next.conf;

	if (has_plugin(directories, "select/linear") || has_plugin(directories, "select/cons_tres"))
		return 0;
	return conf_say(conf_find(conf, "PluginDir"), &review->hook->rejections,
			"PluginDir is %s, where there are none of Slurm's plugins; remove the line",
			conf_get(conf, "PluginDir"));
}

int plugins_check(struct review *review)
{
	bool controller = hook_is_role(review->hook, "controller");
	AUTO_LIST struct list directories = {0};
	int result = 0;

	list_directories(&review->next.conf, &directories);
	if (conf_get(&review->next.conf, "PluginDir") != NULL &&
	    check_directories(review, &directories) < 0)
		return -1;
	for (size_t i = 0; i < key_sections->count; i++) {
		const struct key *key = &key_sections->keys[i];
		bool on_nodes = (key->readers & READER_NODE) != 0 || key->readers == READER_CLIENT;
		/* A login container must not hold a change for a plugin that only slurmd loads. */
		bool is_unused = review->received && hook_is_role(review->hook, "login") &&
				 (key->readers & READER_CLIENT) == 0;
		AUTO_LIST struct list names = {0};

		if (key->plugin == NULL || !(controller || on_nodes) || is_unused ||
		    keys_line(&review->next.conf, key->name) == NULL)
			continue;
		list_split(&names, keys_value(&review->next.conf, key->name), ",");
		for (size_t j = 0; j < names.count; j++)
			result |= check_name(review, &directories, key, names.items[j]);
	}
	return result;
}

/* At boot one of the user's oneshots may yet install it, and a controller need not have it. */
static struct buffer *findings_for(const struct review *review)
{
	struct hook *hook = review->hook;

	if (hook_is_role(hook, "controller"))
		return &hook->warnings;
	return hook->current != NULL ? &hook->rejections : &hook->holds;
}

/* A plugin may be built for another Slurm, lack a library, or refuse its arguments. */
static void load_spank_plugins(const struct review *review)
{
	AUTO_FREE char *directory = string_format("%s/", review->next.directory);
	AUTO_BUFFER struct buffer output = {0};
	AUTO_BUFFER struct buffer before = {0};

	if (!review->has_now || hook_is_role(review->hook, "controller") ||
	    parse_loads_plugstack(review->next.directory, &output) ||
	    !parse_loads_plugstack(review->now.directory, &before))
		return;
	buffer_remove(&output, directory);
	buffer_remove(&output, "srun: error: ");
	buffer_line(&review->hook->rejections,
		    "plugstack.conf: its plugins do not load here, so jobs would fail: %.*s",
		    (int)strcspn(output.data, "\n"), output.data);
}

/* To send plugstack.conf to configless nodes, slurmctld reads what it includes, unless that has a
 * '*'. It waits a minute for a file that is missing, and answers nobody meanwhile. */
static void check_include(struct review *review, size_t number, const char *name)
{
	AUTO_FREE char *path = review_locate(review, name);

	if (hook_is_role(review->hook, "controller") && strchr(name, '*') == NULL &&
	    conf_has_option(&review->next.conf, "SlurmctldParameters", "enable_configless") &&
	    !file_exists(path))
		buffer_line(&review->hook->rejections,
			    "plugstack.conf:%zu: the controller has no %s, and slurmctld would "
			    "hang on it; "
			    "if only the nodes have it, put a * after the name",
			    number, name);
}

/* Each job and each sbatch reads plugstack.conf, and fails without a required plugin. */
void plugins_check_plugstack(struct review *review)
{
	AUTO_FREE char *path = path_join(review->next.directory, "plugstack.conf");
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list directories = {0};
	size_t number = 0, findings = findings_for(review)->length;
	char *rest, *line;

	if (file_read(path, &text) == 0)
		list_directories(&review->next.conf, &directories);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list words = {0};

		number++;
		line[strcspn(line, "#")] = '\0';
		list_split(&words, line, " \t");
		if (words.count >= 2 && text_same_word(words.items[0], "include"))
			check_include(review, number, words.items[1]);
		if (words.count >= 2 && text_equal(words.items[0], "required") &&
		    !has_file(&directories, words.items[1]))
			buffer_line(
				findings_for(review),
				"plugstack.conf:%zu: the required plugin %s is not here, and jobs "
				"fail wherever it is missing",
				number, words.items[1]);
	}
	if (findings_for(review)->length == findings &&
	    (text.length > 0 || conf_get(&review->next.conf, "PlugStackConfig") != NULL))
		load_spank_plugins(review);
}
