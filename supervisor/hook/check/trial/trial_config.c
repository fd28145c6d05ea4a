/* A copy of a config, changed so that a daemon can start on it with no cluster around it. */
#include "hook/check/trial/trial_config.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "hook/check/impact.h"
#include "hook/check/trial/preload.h"
#include "hook/common/identity.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* add_controller_settings() gives these their values. AllocNodes would refuse the test jobs. */
static const char *const rewritten_keys[] = {
	"SlurmctldParameters", "SchedulerParameters",	"ReconfigFlags", "EnforcePartLimits",
	"AllocNodes",	       "AccountingStoragePort", "InactiveLimit",
};

enum { MOST_MERGED_LINES = 100 };

#define DROP(reason) (1U << TRIAL_DROPS_##reason)
#define DROP_SPOOL (1U << 31)

static const struct {
	const char *file, *key;
} lua_scripts[] = {
	{"job_submit.lua", "JobSubmitPlugins"},
	{"cli_filter.lua", "CliFilterPlugins"},
	{"burst_buffer.lua", "BurstBufferType"},
	{"jobcomp.lua", "JobCompType"},
};

/* `reasons` is a set of DROP() bits. `record` is the kind of line that the key is on, or NULL. */
static bool is_dropped(unsigned reasons, const char *record, const char *name)
{
	const struct key *key = keys_find_in(SLURM_CONF, record, name);

	for (size_t i = 0; (reasons & DROP(LOCATION)) != 0 && i < COUNT_OF(rewritten_keys); i++)
		if (strcasecmp(name, rewritten_keys[i]) == 0)
			return true;
	if ((reasons & DROP_SPOOL) != 0 && strcasecmp(name, "SlurmdSpoolDir") == 0)
		return true;
	return key != NULL && (reasons & (1U << key->trial)) != 0;
}

static bool is_down(const struct conf *conf, const char *partition)
{
	for (size_t i = 0; i < conf->count; i++) {
		const char *state = conf_line_get(&conf->lines[i], "State");

		if (text_equal(conf_line_name(&conf->lines[i], "PartitionName"), partition) &&
		    state != NULL && strcasecmp(state, "DOWN") == 0)
			return true;
	}
	return false;
}

/* Whether the config has a line for just these nodes, and that does not say FUTURE. */
static bool are_present(const struct conf *conf, const char *nodes)
{
	for (size_t i = 0; i < conf->count; i++)
		if (text_equal(conf_line_name(&conf->lines[i], "NodeName"), nodes))
			return !text_same_word(
				text_or(keys_attribute(conf, &conf->lines[i], "State"), ""),
				"FUTURE");
	return false;
}

/* In a rehearsal no node registers, so each is idle from the start. Pending jobs are tested by
 * submitting them again, so a partition must take submissions exactly if it would start jobs. */
static struct pair rehearsal_state(const struct conf *now, const struct conf_line *line,
				   struct pair pair)
{
	const char *partition = conf_line_name(line, "PartitionName");
	const char *nodes = conf_line_name(line, "NodeName");

	if (strcasecmp(pair.key, "State") != 0)
		return pair;
	if (nodes != NULL &&
	    (strcasecmp(pair.value, "UNKNOWN") == 0 || strcasecmp(pair.value, "CLOUD") == 0 ||
	     (strcasecmp(pair.value, "FUTURE") == 0 && are_present(now, nodes) &&
	      !impact_future_sets_aside())))
		pair.value = (char *)"IDLE";
	else if (partition != NULL && strcasecmp(pair.value, "DRAIN") == 0)
		pair.value = (char *)"UP";
	else if (partition != NULL && strcasecmp(pair.value, "DOWN") == 0 &&
		 !is_down(now, partition))
		pair.value = (char *)"INACTIVE";
	return pair;
}

/* Whether the line defines nodes, and holds nothing else. */
static bool is_node_line(const struct conf_line *line)
{
	const char *name = conf_line_name(line, "NodeName");

	return name != NULL && conf_line_record(line) == line->pairs && line->rest == NULL &&
	       strcasecmp(name, "DEFAULT") != 0;
}

/* The keys whose values are lists with an item for each node of the line. */
static bool is_per_node(const char *key)
{
	return strcasecmp(key, "NodeName") == 0 || strcasecmp(key, "NodeAddr") == 0 ||
	       strcasecmp(key, "NodeHostname") == 0;
}

static bool is_one_name(const char *value)
{
	return *value != '\0' && text_is_made_of(value, "._-");
}

/* Whether two lines each define one node, and the two differ only in their names and addresses. */
static bool are_alike(const struct conf_line *a, const struct conf_line *b)
{
	if (!is_node_line(a) || !is_node_line(b) || a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		const struct pair *x = &a->pairs[i], *y = &b->pairs[i];

		if (strcmp(x->key, y->key) != 0 || strcasecmp(x->key, "Port") == 0 ||
		    strcasecmp(x->key, "BcastAddr") == 0 ||
		    (is_per_node(x->key) ? !is_one_name(x->value) || !is_one_name(y->value)
					 : strcmp(x->value, y->value) != 0))
			return false;
	}
	return true;
}

static char *join_values(const struct conf_line *lines, size_t count, size_t index)
{
	struct buffer values = {0};

	for (size_t i = 0; i < (is_per_node(lines->pairs[index].key) ? count : 1); i++)
		buffer_printf(&values, "%s%s", i > 0 ? "," : "", lines[i].pairs[index].value);
	return buffer_take(&values);
}

/* Writes `count` lines that are alike as one, and keeps the numbers of the lines after them. */
static void render_lines(const struct conf_line *lines, size_t count, unsigned reasons,
			 const struct conf *now, struct buffer *text)
{
	const struct pair *record = conf_line_record(lines);

	for (size_t i = 0; i < lines->count; i++) {
		AUTO_FREE char *value = join_values(lines, count, i);
		struct pair pair = {lines->pairs[i].key, value};

		pair = now != NULL ? rehearsal_state(now, lines, pair) : pair;
		if (!is_dropped(reasons, &lines->pairs[i] > record ? record->key : NULL, pair.key))
			conf_render_pair(&pair, text);
		else if (&lines->pairs[i] == record)
			break;
	}
	for (size_t i = 0; i < count; i++)
		conf_render_line_ends(&lines[i], text);
}

/* `now` is the config in force for a rehearsal, and else NULL. Slurm's parser takes 40 us for each
 * NodeName line, however many nodes it has, so a generated line for each node is merged with its
 * neighbours. */
static void render(const struct conf *conf, unsigned reasons, const struct conf *now,
		   struct buffer *text)
{
	buffer_add(text, now != NULL ? "NodeName=DEFAULT State=IDLE\n" : "");
	for (size_t first = 0, end = 1; first < conf->count; first = end++) {
		while (end < conf->count && end - first < MOST_MERGED_LINES &&
		       are_alike(&conf->lines[first], &conf->lines[end]))
			end++;
		render_lines(&conf->lines[first], end - first, reasons, now, text);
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

static void add_options(const struct config *config, const char *key, const char *ours,
			struct buffer *text)
{
	const char *given = conf_get(&config->conf, key);
	AUTO_FREE char *value =
		string_format("%s%s%s", ours, *ours != '\0' && given != NULL ? "," : "",
			      given != NULL ? given : "");

	if (*value != '\0')
		conf_render_pair(&(struct pair){.key = (char *)key, .value = value}, text);
	buffer_add(text, "\n");
}

static void add_controller_settings(const struct review *review, const struct config *config,
				    unsigned options, const char *directory, struct buffer *text)
{
	bool rehearses = (options & TRIAL_CONFIG_WITH_STATE) != 0;

	buffer_printf(text,
		      "SlurmctldHost=%s\nStateSaveLocation=\"%s\"\nSlurmctldPidFile=\"%s/pid\"\n",
		      identity_host(), directory, directory);
	/* Use 4 threads, not 64, so that it starts faster. */
	add_options(config, "SlurmctldParameters", "conmgr_threads=4", text);
	add_options(config, "SchedulerParameters",
		    rehearses ? "sched_interval=-1,bf_interval=-1" : "", text);
	/* The control stands for the cluster as it is, with what scontrol has done to its
	 * partitions. */
	add_options(config, "ReconfigFlags",
		    rehearses && config != &review->next ? "KeepPartInfo" : "", text);
	/* With this, a test submission gets the checks that the scheduler would make later. */
	buffer_add(text, "EnforcePartLimits=ANY\n");
	buffer_printf(text, "AccountingStoragePort=%d\n", PRELOAD_DATABASE_PORT);
	if (!rehearses && config == &review->next)
		conf_render(&review->dynamic_nodes, text);
}

static int write_client_conf(const struct config *config, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, TRIAL_CLIENT_CONF);
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, "SlurmctldHost=localhost\nMessageTimeout=15\n");
	add_options(config, "ClusterName", "", &text);
	add_options(config, "PluginDir", "", &text);
	add_options(config, "SelectType", "", &text);
	add_options(config, "GresTypes", "", &text);
	return file_write(path, text.data, text.length, 0600);
}

/* A trial with no other state learns of the dynamic nodes from the saved nodes. */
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

		if ((keys_is_companion(names.items[i]) || text_ends(names.items[i], ".yaml")) &&
		    symlink(target, path) < 0)
			return -1;
	}
	return symlink(config->directory, site);
}

int trial_config_write(const struct review *review, const struct config *config, unsigned options,
		       const char *directory)
{
	AUTO_FREE char *path = path_join(directory, SLURM_CONF);
	bool controller = (options & TRIAL_CONFIG_SLURMCTLD) != 0;
	bool drops_accounting = controller && accounting_is_on(&config->conf) &&
				(options & TRIAL_CONFIG_WITH_ACCOUNTING) == 0;
	/* The machine that `slurm-init check` runs on need not have the power saving programs. */
	unsigned reasons =
		DROP(AUTH) | (controller ? DROP(LOCATION) | DROP(SITE_CODE) : DROP_SPOOL) |
		(drops_accounting ? DROP(DATABASE) : 0) | (review->hook->offline ? DROP(POWER) : 0);
	AUTO_BUFFER struct buffer text = {0};

	render(&config->conf, reasons,
	       (options & TRIAL_CONFIG_WITH_STATE) != 0 ? &review->now.conf : NULL, &text);
	if (directory_make(directory, 0700) < 0 || link_companions(config, directory) < 0)
		return -1;
	if (controller) {
		add_controller_settings(review, config, options, directory, &text);
		if ((options & TRIAL_CONFIG_WITH_STATE) == 0)
			copy_node_state(review, config, directory);
		if (add_lua(config, directory, &text) < 0 ||
		    write_client_conf(config, directory) < 0)
			return -1;
	} else {
		/* Even `slurmd -G` sends its config's controller address, port and log file to each
		 * running step whose socket it finds in the spool directory. */
		buffer_printf(&text, "SlurmdSpoolDir=\"%s\"\n", directory);
	}
	return file_write(path, text.data, text.length, 0644);
}

void trial_config_explain(const struct review *review, const char *output, struct buffer *findings)
{
	AUTO_FREE char *prefix = string_format("%s/next/", review->scratch);
	AUTO_FREE const struct conf **confs =
		(const struct conf **)memory_zeroed((review->companion_count + 2) * sizeof(void *));
	AUTO_BUFFER struct buffer text = {0};
	const char *fatal;

	buffer_add(&text, output);
	buffer_remove(&text, prefix);
	buffer_remove(&text, "site/");
	fatal = strstr(buffer_text(&text), "fatal: ");
	confs[0] = &review->next.conf;
	for (size_t i = 0; i < review->companion_count; i++) {
		bool named = fatal != NULL && strstr(fatal, review->companions[i].name) != NULL;

		confs[i + 1] = named ? confs[0] : review->companions[i].conf;
		confs[0] = named ? review->companions[i].conf : confs[0];
	}
	parse_translate(confs, buffer_text(&text), findings);
}
