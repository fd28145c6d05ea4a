/* What the controller's end asks Slurm. */
#include "hook/link/survey.h"

#include <json-c/json.h>
#include <pwd.h>
#include <stdlib.h>

#include "hook/common/bundle.h"
#include "hook/common/drain_reason.h"
#include "hook/common/gate_files.h"
#include "hook/common/link_client.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/conf/diff.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/dict.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { MOST_NAMES_IN_A_QUERY = 500 };

/* The last that has passed the gate comes first, but its slurmctld may have failed to start. If the
 * user has replaced the command that starts slurmctld, there is no gate. */
static void list_candidates(struct list *directories)
{
	char *latest = link_read(GATE_LATEST);
	AUTO_LIST struct list names = {0};

	if (latest != NULL)
		list_adopt(directories, latest);
	directory_list(GATE_DIRECTORY, &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *path = path_join(GATE_DIRECTORY, name);

		if (text_starts(name, "config."))
			list_add_once(directories, path);
	}
	if (latest == NULL)
		list_add(directories, LIVE_CONF_DIR);
}

/* While slurmctld reconfigures, the question waits for the one that comes out of it. */
static bool is_running(const char *directory, const struct conf *conf)
{
	AUTO_FREE char *path = path_join(directory, SLURM_CONF);
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_FREE char *hash = NULL;

	if (endpoint_probe_controller(conf, NULL) != SLURM_ANSWERED ||
	    daemon_info_config(&listing, path, NULL) != SLURM_ANSWERED)
		return false;
	hash = daemon_info_get(&listing, "HASH_VAL");
	return !text_starts(text_or(hash, ""), "Different");
}

static void add_source(const char *directory, const struct conf *conf, struct buffer *record)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_CONF struct conf live_conf = {0};
	AUTO_DIFF struct diff diff = {0};
	char source[DIGEST_SIZE];

	if (live == NULL || conf_read(&live_conf, live, SLURM_CONF, NULL) < 0)
		return;
	diff_confs(&diff, SLURM_CONF, conf, &live_conf);
	diff_other_files(&diff, directory, live);
	bundle_source_digest(live, source);
	record_put(record, "source", diff.count == 0 ? source : NULL);
}

void survey_running_config(bool stands_by, struct buffer *record)
{
	AUTO_LIST struct list directories = {0};
	AUTO_CONF struct conf live = {0};
	const struct passwd *user;

	conf_read_live(&live, NULL);
	user = getpwnam(text_or(conf_get(&live, "SlurmUser"), "root"));
	record_put_number(record, "uid", user != NULL ? user->pw_uid : 0);
	if (!stands_by)
		list_candidates(&directories);
	FOR_EACH(const char, directory, &directories) {
		AUTO_CONF struct conf conf = {0};

		if (conf_read(&conf, directory, SLURM_CONF, NULL) < 0 ||
		    !is_running(directory, &conf))
			continue;
		add_source(directory, &conf, record);
		bundle_read(record, directory, "compute");
		return;
	}
}

/* Each node's record and jobs, by its name. The child ends before anything would be freed. */
struct findings {
	struct dict records, jobs;
};

static void keep_record(struct json_object *record, void *context)
{
	struct findings *findings = context;

	dict_put(&findings->records, slurm_query_text(record, "/name"), json_object_get(record));
}

static bool find_jobs(struct findings *findings, const struct list *names)
{
	AUTO_FREE char *hosts = hostlist_compress(names);
	AUTO_JOBS struct jobs jobs = {0};

	FOR_EACH(const char, name, names)
		dict_put(&findings->jobs, name, memory_zeroed(sizeof(struct buffer)));
	if (names->count > 0 && jobs_query(&jobs, LIVE_CONF, &(struct job_filter){.node = hosts},
					   NULL) != SLURM_ANSWERED)
		return false;
	for (size_t i = 0; i < jobs.count; i++) {
		AUTO_LIST struct list nodes = {0};

		hostlist_expand(jobs.items[i].nodes, &nodes);
		FOR_EACH(const char, node, &nodes)
			if (dict_get(&findings->jobs, node) != NULL)
				jobs_put_record(&jobs.items[i], dict_get(&findings->jobs, node));
	}
	return true;
}

static bool find(struct findings *findings, const struct buffer *asks)
{
	AUTO_BUFFER struct buffer ask = {0};
	AUTO_LIST struct list for_record = {0};
	AUTO_LIST struct list for_jobs = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_FREE char *hosts = NULL;

	for (size_t offset = 0; record_next_section(asks, LINK_NODE, &offset, &ask);)
		list_add(record_get_number(&ask, "jobs") ? &for_jobs : &for_record,
			 record_get(&ask, LINK_NODE));
	hosts = for_record.count <= MOST_NAMES_IN_A_QUERY ? hostlist_compress(&for_record) : NULL;
	return conf_read_live(&conf, NULL) == 0 &&
	       endpoint_probe_controller(&conf, NULL) == SLURM_ANSWERED &&
	       (for_record.count == 0 || slurm_query_records(LIVE_CONF, "nodes", hosts, keep_record,
							     findings, NULL) == SLURM_ANSWERED) &&
	       find_jobs(findings, &for_jobs);
}

static void drain_for_munged(const char *name, const char *json)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (node_info_parse(&infos, json) && infos.count > 0 &&
	    !node_info_is(infos.items, NODE_OUT_OF_SERVICE))
		node_info_set_state(LIVE_CONF, name, "DRAIN", REASON_UNFIT "munge keeps failing",
				    NULL);
}

void survey_nodes(const struct buffer *asks, struct buffer *record)
{
	static struct findings findings;
	AUTO_BUFFER struct buffer ask = {0};
	bool found = find(&findings, asks);

	for (size_t offset = 0; record_next_section(asks, LINK_NODE, &offset, &ask);) {
		const char *name = record_get(&ask, LINK_NODE);
		struct json_object *node = dict_get(&findings.records, name);
		const struct buffer *jobs = dict_get(&findings.jobs, name);
		AUTO_FREE char *json =
			string_format("{\"nodes\":[%s]}",
				      node != NULL ? json_object_to_json_string_ext(node, 0) : "");

		if (record_get(&ask, "no-munge") != NULL) {
			drain_for_munged(name, json);
			continue;
		}
		record_put(record, LINK_NODE, name);
		record_put(record, found ? "viewed" : "view-failed", record_get(&ask, "ask"));
		record_put(record, "record", json);
		if (jobs != NULL)
			buffer_append(record, jobs->data, jobs->length);
	}
}
