/* A copy of a config, changed so that a daemon can start on it with no cluster around it. */
#include "hook/check/trial/trial_config.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "hook/common/identity.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define PARAMETERS "SlurmctldParameters"

/* Globs of the keys that a trial config leaves out. */
#define NO_AUTH                                                                                    \
	"Auth* CredType CryptoType TLS* Certmgr* Slurm*LogFile Slurm*Debug DebugFlags "            \
	"LogTimeFormat "
#define NO_LOCATION                                                                                \
	"SlurmctldHost SlurmctldAddr SlurmctldPort SlurmctldPidFile ControlMachine ControlAddr "   \
	"Backup* StateSaveLocation SlurmUser SlurmSchedLogLevel FederationParameters "
#define NO_SITE_CODE                                                                               \
	"*Prolog *Epilog PrologSlurmctld EpilogSlurmctld SlurmctldPrimary*Prog MailProg "          \
	"JobComp* JobSubmitPlugins BurstBuffer* AllowGroups "
#define NO_DATABASE                                                                                \
	"AccountingStor* PriorityWeightTRES TRESBillingWeights TRESWeights QOS AllowQos "          \
	"DenyQos AllowAccounts DenyAccounts MaxDBDMsgs "
/* The machine that `slurm-init check` runs on need not have the controller's programs. */
#define NO_POWER_SAVING "Suspend* Resume*Program "

static const struct {
	const char *file, *key;
} lua_scripts[] = {
	{"job_submit.lua", "JobSubmitPlugins"},
	{"cli_filter.lua", "CliFilterPlugins"},
	{"burst_buffer.lua", "BurstBufferType"},
	{"jobcomp.lua", "JobCompType"},
};

static bool matches_any(const struct list *globs, const char *key)
{
	for (size_t i = 0; i < globs->count; i++)
		if (fnmatch(globs->items[i], key, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

void trial_config_render(const struct conf *conf, const struct list *dropped, struct buffer *text)
{
	for (size_t i = 0; i < conf->count; i++) {
		for (size_t j = 0; j < conf->lines[i].count; j++)
			if (!matches_any(dropped, conf->lines[i].pairs[j].key))
				conf_render_pair(&conf->lines[i].pairs[j], text);
		/* So that Slurm's line numbers are still those of the rendered conf. */
		for (const char *at = conf->lines[i].text; (at = strchr(at, '\n')) != NULL; at++)
			buffer_add(text, "\n");
		buffer_add(text, "\n");
	}
}

/* Slurm's own Lua compiles each script that is in use, and runs none of them. */
static int add_lua(const struct config *config, const char *directory, struct buffer *text)
{
	AUTO_FREE char *path = path_join(directory, "job_submit.lua");
	AUTO_BUFFER struct buffer lua = {0};

	for (size_t i = 0; i < COUNT_OF(lua_scripts); i++) {
		const char *plugins = conf_get(&config->conf, lua_scripts[i].key);

		if (plugins != NULL && strstr(plugins, "lua") != NULL)
			buffer_printf(&lua, "assert(loadfile('site/%s'))\n", lua_scripts[i].file);
	}
	if (lua.length == 0)
		return 0;
	buffer_add(&lua, "function slurm_job_submit() end\nfunction slurm_job_modify() end\n");
	buffer_add(text, "JobSubmitPlugins=lua\n");
	return file_write(path, lua.data, lua.length, 0644);
}

/* Use 4 conmgr threads, not 64, so that the trial starts faster. A site's own number comes later in
 * the list, and wins. */
static void add_parameters(const struct config *config, struct buffer *text)
{
	const char *given = conf_get(&config->conf, PARAMETERS);
	AUTO_FREE char *value = string_format("conmgr_threads=4,%s", given != NULL ? given : "");

	conf_render_pair(&(struct pair){.key = (char *)PARAMETERS, .value = value}, text);
	buffer_add(text, "\n");
}

/* The trial learns of the dynamic nodes from the saved nodes. It must never load the saved jobs. */
static void copy_node_state(const struct review *review, const struct config *config,
			    const char *directory)
{
	AUTO_FREE char *from = path_join(statedir_path(&config->conf), "node_state");
	AUTO_FREE char *to = path_join(directory, "node_state");
	AUTO_BUFFER struct buffer state = {0};

	if (!review->hook->offline && conf_get(&config->conf, "MaxNodeCount") != NULL &&
	    review->dynamic_nodes.count == 0 && file_read(from, &state) == 0)
		file_write(to, state.data, state.length, 0644);
}

static int link_companions(const struct config *config, const char *directory)
{
	AUTO_FREE char *site = path_join(directory, "site");
	AUTO_LIST struct list names = {0};

	if (config->directory == NULL)
		return 0;
	directory_list(config->directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *target = path_join(config->directory, names.items[i]);
		AUTO_FREE char *path = path_join(directory, names.items[i]);

		if ((render_is_companion(names.items[i]) || text_ends(names.items[i], ".yaml")) &&
		    symlink(target, path) < 0)
			return -1;
	}
	return symlink(config->directory, site);
}

int trial_config_write(const struct review *review, const struct config *config,
		       enum trial_config_purpose purpose, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, SLURM_CONF);

	bool controller = purpose == TRIAL_CONFIG_SLURMCTLD;
	AUTO_LIST struct list dropped = {0};
	AUTO_BUFFER struct buffer text = {0};

	list_split(&dropped, controller ? NO_AUTH NO_LOCATION NO_SITE_CODE PARAMETERS : NO_AUTH,
		   " ");
	list_split(&dropped, controller && accounting_is_on(&config->conf) ? NO_DATABASE : "", " ");
	list_split(&dropped, review->hook->offline ? NO_POWER_SAVING : "", " ");
	trial_config_render(&config->conf, &dropped, &text);
	buffer_add(&text, "AuthType=auth/none\nCredType=cred/none\n");
	if (directory_make(directory, 0755) < 0 || link_companions(config, directory) < 0)
		return -1;
	if (controller) {
		if (config == &review->next)
			conf_render(&review->dynamic_nodes, &text);
		buffer_printf(
			&text,
			"SlurmctldHost=%s\nStateSaveLocation=\"%s\"\nSlurmctldPidFile=\"%s/pid\"\n",
			identity_host(), directory, directory);
		add_parameters(config, &text);
		copy_node_state(review, config, directory);
		if (add_lua(config, directory, &text) < 0)
			return -1;
	}
	return file_write(path, text.data, text.length, 0644);
}

/* Slurm names the key that it stumbled on in a companion, but the line only now and then. */
static void explain_companion(const struct review *review, const char *name, const char *output,
			      struct buffer *findings)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	conf.cluster = conf_get(&review->next.conf, "ClusterName");
	conf_read(&conf, review->sources, name, &ignored);
	parse_translate(&conf, output, findings);
}

void trial_config_explain(const struct review *review, const char *output, struct buffer *findings)
{
	AUTO_FREE char *prefix = string_format("%s/next/", review->scratch);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list names = {0};
	const char *fatal;

	buffer_add(&text, output);
	buffer_remove(&text, prefix);
	buffer_remove(&text, "site/");
	fatal = strstr(buffer_text(&text), "fatal: ");
	directory_list(review->next.directory, &names);
	for (size_t i = 0; fatal != NULL && i < names.count; i++) {
		if (render_is_companion(names.items[i]) && strstr(fatal, names.items[i]) != NULL) {
			explain_companion(review, names.items[i], text.data, findings);
			return;
		}
	}
	parse_translate(&review->next.conf, buffer_text(&text), findings);
}
