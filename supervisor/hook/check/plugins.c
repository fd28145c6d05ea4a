/* Whether the plugins that slurm.conf and plugstack.conf name are installed. A client loads few of
 * them, and the trial none of slurmd's. */
#include <glob.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static const struct {
	const char *key, *kind;
	bool on_nodes;
} plugin_keys[] = {
	{"AccountingStorageType", "accounting_storage", true},
	{"AcctGatherEnergyType", "acct_gather_energy", true},
	{"AcctGatherFilesystemType", "acct_gather_filesystem", true},
	{"AcctGatherInterconnectType", "acct_gather_interconnect", true},
	{"AcctGatherProfileType", "acct_gather_profile", true},
	{"AuthAltTypes", "auth", false},
	{"AuthType", "auth", true},
	{"BurstBufferType", "burst_buffer", false},
	{"CertmgrType", "certmgr", true},
	{"CliFilterPlugins", "cli_filter", true},
	{"CredType", "cred", true},
	{"HashPlugin", "hash", true},
	{"JobAcctGatherType", "jobacct_gather", true},
	{"JobCompType", "jobcomp", false},
	{"JobContainerType", "job_container", true},
	{"JobSubmitPlugins", "job_submit", false},
	{"MCSPlugin", "mcs", false},
	{"MpiDefault", "mpi", true},
	{"NodeFeaturesPlugins", "node_features", true},
	{"PreemptType", "preempt", false},
	{"PrEpPlugins", "prep", true},
	{"PriorityType", "priority", false},
	{"ProctrackType", "proctrack", true},
	{"SchedulerType", "sched", false},
	{"SelectType", "select", true},
	{"SwitchType", "switch", true},
	{"TaskPlugin", "task", true},
	{"TopologyPlugin", "topology", true},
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
	if (glob("/{usr,usr/local,opt/slurm}/{lib,lib64,lib/*-linux-*}/{slurm,slurm-wlm}/"
		 "cred_munge.so",
		 GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			list_adopt(directories, path_parent(found.gl_pathv[i]));
	globfree(&found);
}

static bool has_file(const struct list *directories, const char *name)
{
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

static bool is_installed(const struct conf *conf, const char *name)
{
	AUTO_LIST struct list directories = {0};

	list_directories(conf, &directories);
	return name[0] == '/' ? file_exists(name) : has_file(&directories, name);
}

static bool may_go_without_kind(const char *kind)
{
	AUTO_LIST struct list kinds = {0};

	list_split(&kinds,
		   "acct_gather_energy acct_gather_interconnect auth burst_buffer cli_filter cred "
		   "hash job_container job_submit mpi node_features prep task",
		   " ");
	return list_has(&kinds, kind);
}

/* Slurm has "none" built in. The letter case of a name counts. */
static int check_key(struct review *review, const struct list *directories, const char *key,
		     const char *kind)
{
	const struct conf_line *line = conf_find(&review->next.conf, key);
	AUTO_LIST struct list names = {0};

	list_split(&names, line != NULL ? conf_get(&review->next.conf, key) : "", ",");
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		/* CredType may be given as the AuthType that it goes with. */
		name += strcmp(kind, "cred") == 0 && text_starts(name, "auth/") ? strlen("auth/")
										: 0;
		AUTO_FREE char *plugin = strchr(name, '/') != NULL
						 ? string_copy(name)
						 : string_format("%s/%s", kind, name);
		bool known = text_starts(plugin, kind) && has_plugin(directories, plugin);

		if ((strcasecmp(path_name(name), "none") == 0 && strcmp(kind, "auth") != 0) ||
		    (known && (strchr(name, '/') != NULL || may_go_without_kind(kind))))
			continue;
		if (known)
			return conf_say(line, &review->hook->rejections,
					"%s needs the plugin's whole name: %s", key, plugin);
		conf_say(line, &review->hook->rejections,
			 "%s names %s, a plugin that this Slurm does not have", key, name);
		keys_advise_removed(key, name, &review->hook->rejections);
		return -1;
	}
	return 0;
}

int plugins_check(struct review *review)
{
	bool controller = hook_is_role(review->hook, "controller");
	AUTO_LIST struct list directories = {0};
	int result = 0;

	list_directories(&review->next.conf, &directories);
	for (size_t i = 0; i < COUNT_OF(plugin_keys); i++)
		if (controller || plugin_keys[i].on_nodes)
			result |= check_key(review, &directories, plugin_keys[i].key,
					    plugin_keys[i].kind);
	return result;
}

/* At boot one of the user's oneshots may yet install it, and a controller need not have it. */
static struct buffer *findings_for(const struct review *review)
{
	struct hook *hook = review->hook;

	if (hook_is_role(hook, "controller"))
		return &hook->notes;
	return hook->current != NULL ? &hook->rejections : &hook->holds;
}

/* Each job and each sbatch reads plugstack.conf, and fails if a required plugin is missing. */
void plugins_check_plugstack(struct review *review)
{
	AUTO_FREE char *path = path_join(review->next.directory, "plugstack.conf");
	AUTO_BUFFER struct buffer text = {0};
	size_t number = 0;
	char *rest, *line;

	file_read(path, &text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list words = {0};

		number++;
		line[strcspn(line, "#")] = '\0';
		list_split(&words, line, " \t");
		if (words.count >= 2 && text_equal(words.items[0], "required") &&
		    !is_installed(&review->next.conf, words.items[1]))
			buffer_line(
				findings_for(review),
				"plugstack.conf:%zu: the required plugin %s is not here, and jobs "
				"fail wherever it is missing",
				number, words.items[1]);
	}
}
