/* Starting slurmd: as the node that slurm.conf lists, or else as a dynamic one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/cgroup_conf.h"
#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/fetched.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/common/slurm_key.h"
#include "hook/common/statedir.h"
#include "hook/compute/health.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/profile.h"
#include "hook/compute/reconcile_node.h"
#include "hook/compute/slurmd_gate.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

enum {
	HEAD_START_MS = 500,
	HEAD_START_POLL_MS = 5,
	ONE_TRY_MS = 5000,
	DEFAULT_SHM_BYTES = 64 << 20
};

struct joining {
	struct node_settings settings;
	struct buffer former; /* SELF_FILE, if slurmd has run in this container before */
	char *name;
	bool dynamic;
	struct node_tag tag;
	struct buffer attributes;
	struct node_infos record; /* the controller's, if it has this node */
	bool has_asked;		  /* for that */
	bool restored;		  /* a configless slurmd starts on a config that it has already */
	bool unhealthy;		  /* at the container's start */
	bool booted;		  /* slurmd is to report that the node has just booted */
	bool undelivered;	  /* the controller has not got the node's new settings */
};

/* A first start waits for the controller. At a later one jobs may be running here, and they need
 * slurmd back at once. Returns whether the controller has answered. */
static bool ask_controller(struct joining *joining, bool waits)
{
	if (joining->has_asked)
		return true;
	if (waits)
		self_await_controller(&joining->record, joining->name);
	slurm_query_set_deadline(clock_now_ms() + ONE_TRY_MS);
	joining->has_asked =
		waits || self_query_node(&joining->record, joining->name, NULL) == SLURM_ANSWERED;
	slurm_query_set_deadline(NEVER);
	return joining->has_asked;
}

/* A client finds the node that slurm.conf gives this host just as slurmd would. */
static void identify_configless(struct joining *joining)
{
	bool was_dynamic = record_get_number(&joining->former, "dynamic") != 0;
	const struct node_infos *record = &joining->record;
	AUTO_FREE char *given = identity_given_name();
	AUTO_FREE char *alias = NULL;

	joining->name = identity_name(&(struct nodes){0});
	if (!ask_controller(joining, !joining->restored)) {
		string_replace(&joining->name, self_name());
		joining->dynamic = was_dynamic;
		return;
	}
	joining->dynamic = record->count == 0 || node_info_is(record->items, NODE_DYNAMIC);
	if (record->count == 0 && given == NULL && (alias = node_info_local_name()) != NULL) {
		joining->dynamic = text_equal(alias, joining->name);
		joining->has_asked = joining->dynamic;
		string_replace(&joining->name, alias);
	}
	/* The config that it has is from before it became static, or dynamic. */
	joining->restored &= joining->dynamic == was_dynamic;
}

static void identify(struct joining *joining)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};
	bool mounted = conf_read_live(&conf, NULL) == 0, own = identity_has_own_arguments();

	if (!own && !mounted && getenv("SLURM_CONF_SERVER") != NULL) {
		identify_configless(joining);
		return;
	}
	nodes_read(&nodes, &conf, NULL);
	joining->name = identity_name(&nodes);
	joining->dynamic = !own && mounted && identity_node(&nodes) == NULL;
}

/* The node joins drained, because ReturnToService cannot undo that, and with a fixed reason,
 * because a user's text is not safe in --conf. reconcile_node() sets the real state and reason. */
static void join_out_of_service(struct joining *joining, const char *state, const char *reason)
{
	AUTO_BUFFER struct buffer note = {0};

	record_put(&note, "state", state);
	record_put(&note, "reason", reason);
	state_file_write(IN_RUN_DIR, SELF_INITIAL_STATE_FILE, &note, NULL);
	buffer_add(&joining->attributes, " State=DRAIN Reason=\"" REASON_JOINING "\"");
}

static void join_unhealthy(struct joining *joining)
{
	buffer_add(&joining->attributes,
		   " State=DRAIN Reason=\"" REASON_UNFIT "a health check fails\"");
}

static void join_first(struct joining *joining)
{
	enum node_initial_state state = joining->settings.initial_state;

	if (state != INITIAL_IDLE)
		join_out_of_service(joining, node_settings_states[state],
				    joining->settings.initial_reason);
	else if (joining->unhealthy)
		join_unhealthy(joining);
}

/* The controller keeps the CPUs, memory and GRES that a node first came with. To change them, the
 * node is deleted and joins again. While it has jobs, it keeps its old record. */
static int reshape(struct joining *joining, const struct node_info *node)
{
	AUTO_FREE char *reason = drain_reason_given(node);
	AUTO_BUFFER struct buffer answer = {0};
	bool foreign = drain_reason_is_foreign(node);

	if (node_info_delete(NULL, node->name, &answer) < 0) {
		fprintf(stderr,
			"the controller keeps this node's old CPUs, memory and GRES until slurmd "
			"restarts with no job or reservation on it: %s\n",
			buffer_text(&answer));
		return -1;
	}
	fputs("this node's CPUs, memory or GRES have changed, so it joins anew\n", stderr);
	if (foreign)
		join_out_of_service(joining, "drain", reason);
	else if (joining->unhealthy)
		join_unhealthy(joining);
	return 0;
}

/* Slurm 26.05 keeps a dynamic node's first InstanceId unless it is told another. */
static int relabel(const struct joining *joining)
{
	AUTO_FREE char *tag = node_tag_format(&joining->tag);
	const char *given = joining->settings.weight;
	AUTO_FREE char *list = profile_features(&joining->settings);
	AUTO_BUFFER struct buffer error = {0};

	if (node_info_set_labels(joining->name, list, *given != '\0' ? given : "1", tag, &error) ==
	    0)
		return 0;
	fprintf(stderr, "cannot update the features and the weight: %s\n", error.data);
	return -1;
}

/* A dynamic node's record keeps the SlurmdPort that was in force when it first joined. */
static bool port_has_changed(const struct node_info *node)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_FREE char *port = NULL;
	AUTO_FREE char *given = identity_given_attributes();

	if (endpoint_find_conf(&conf) && conf_get(&conf, "ClusterName") != NULL)
		port = string_copy(keys_value(&conf, "SlurmdPort"));
	else if (daemon_info_config(&listing, NULL, NULL) == SLURM_ANSWERED)
		port = daemon_info_get(&listing, "SlurmdPort");
	return port != NULL && given == NULL && node->port != 0 && keys_number(port) != node->port;
}

/* What could not be changed keeps its old digest, so that the next start tries again. */
static void join_again(struct joining *joining, const struct node_info *node)
{
	AUTO_NODE_TAG struct node_tag known = {0};
	struct node_tag *tag = &joining->tag;

	node_tag_read(&known, node->instance_id);
	if (drain_reason_is(node, REASON_JOINING))
		join_first(joining);
	if (!text_equal(known.shape, tag->shape) || port_has_changed(node)) {
		if (reshape(joining, node) == 0)
			return;
		string_replace(&tag->shape, known.shape);
	}
	string_replace(&tag->joined, known.joined);
	joining->undelivered = !text_equal(known.labels, tag->labels) && relabel(joining) < 0;
	if (joining->undelivered)
		string_replace(&tag->labels, known.labels);
}

/* Without the controller, the node stays what it was at slurmd's last start. */
static void keep_former_tag(struct joining *joining)
{
	AUTO_NODE_TAG struct node_tag wanted = joining->tag;

	joining->tag = (struct node_tag){0};
	node_tag_read(&joining->tag, record_text(&joining->former, "tag"));
	joining->undelivered = !text_equal(wanted.labels, joining->tag.labels) ||
			       !text_equal(wanted.shape, joining->tag.shape);
}

static void join_dynamic(struct joining *joining)
{
	const struct node_infos *record = &joining->record;
	AUTO_FREE char *own = identity_given_attributes();

	profile_describe(&joining->settings, own, &joining->attributes, &joining->tag);
	if (!joining->has_asked)
		keep_former_tag(joining);
	else if (record->count == 0)
		join_first(joining);
	else if (node_info_is(record->items, NODE_DYNAMIC))
		join_again(joining, record->items);
}

/* slurmd sleeps for a second if its first connection is refused. So wait up to half of that for a
 * controller that is just starting. Returns whether it was running already. */
static bool let_controller_start(void)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	AUTO_CONF struct conf conf = {0};

	if (child_fork(&child, HEAD_START_MS)) {
		enum slurm_result first = endpoint_find_conf(&conf)
						  ? endpoint_probe_controller(&conf, NULL)
						  : SLURM_FAILED;

		for (enum slurm_result last = first; last == SLURM_NOT_LISTENING;
		     last = endpoint_probe_controller(&conf, NULL))
			clock_sleep(HEAD_START_POLL_MS);
		_exit((int)first);
	}
	return child_wait(&child) == SLURM_ANSWERED;
}

/* A static node does not wait for the controller. If that is not there yet, the service slurm-node
 * ends the jobs of an earlier container later. But while a key of auth/slurm is being replaced, a
 * new node could register, and get a job, before it can read what the controller sends. And one
 * that fails a health check has to be drained before it registers. */
static void meet_controller(struct joining *joining)
{
	bool is_first = joining->former.length == 0;

	if (joining->dynamic)
		ask_controller(joining, !record_get_number(&joining->former, "dynamic"));
	else if (joining->unhealthy ||
		 (!is_first && !state_file_read(IN_RUN_DIR, SELF_ARRIVED_FILE, NULL)))
		ask_controller(joining, joining->unhealthy);
	else if (is_first && !joining->has_asked && let_controller_start())
		ask_controller(joining, slurm_key_is_used());
	if (joining->record.count == 0)
		return;
	joining->booted = reconcile_node_answers_boot(joining->record.items);
	if (is_first && !node_jobs_any_step())
		node_jobs_end_dead(joining->record.items);
	if (joining->unhealthy)
		reconcile_node_drain_if_unfit(joining->record.items);
}

static void remember(const struct joining *joining, const char *tag)
{
	int64_t first = record_get_number(&joining->former, "first");
	AUTO_BUFFER struct buffer error = {0};
	AUTO_BUFFER struct buffer note = {0};

	record_put(&note, "name", joining->name);
	record_put_number(&note, "dynamic", joining->dynamic);
	record_put_number(&note, "first", first != 0 ? first : time(NULL));
	record_put_number(&note, "started", time(NULL));
	record_put_number(&note, "booted", joining->booted);
	record_put_number(
		&note, "undelivered",
		joining->undelivered ? record_get_number(&joining->former, "undelivered") + 1 : 0);
	record_put(&note, "tag", tag);
	record_put(&note, "attributes", buffer_text(&joining->attributes));
	record_put_number(&note, "ended",
			  first != 0 ? record_get_number(&joining->former, "ended")
				     : joining->has_asked);
	if (state_file_write(IN_RUN_DIR, SELF_FILE, &note, &error) < 0)
		fprintf(stderr, "cannot record which node this is: %s\n", error.data);
}

int node_start_slurmd(char **argv)
{
	static struct joining joining;
	static struct list command;
	bool configless = fetched_is_in_use();
	AUTO_FREE char *given_name = identity_given_name();
	AUTO_FREE char *tag = NULL;

	node_settings_read(&joining.settings, NODE_SETTINGS_DIRECTORY);
	state_file_read(IN_RUN_DIR, SELF_FILE, &joining.former);
	joining.restored = configless && slurmd_gate_restore();
	identify(&joining);
	self_set_name(joining.name);
	joining.unhealthy = joining.former.length == 0 && !health_check_at_start();
	meet_controller(&joining);
	joining.tag.group = string_copy(joining.settings.group);
	joining.tag.switch_path = string_copy(joining.settings.switch_path);
	if (joining.dynamic)
		join_dynamic(&joining);
	tag = node_tag_format(&joining.tag);
	remember(&joining, tag);
	if (joining.former.length > 0 && joining.dynamic)
		init_client_signal(AGENT_SERVICE, SIGHUP);
	list_add(&command, *argv++);
	/* Ours come first, so that the user's own arguments win. */
	if (joining.dynamic)
		list_add(&command, "-Z");
	if (joining.dynamic || given_name != NULL) {
		list_add(&command, "-N");
		list_add(&command, joining.name);
	}
	if (joining.dynamic || *joining.tag.group != '\0' || *joining.tag.switch_path != '\0')
		list_adopt(&command, string_format("--instance-id=%s", tag));
	/* Slurm waits for a boot time that is later than its request, and the host's is not. */
	if (joining.booted)
		list_add(&command, "-b");
	if (file_exists(LIVE_CONF))
		list_add(&command, "--instance-type=" MOUNTED_INSTANCE_TYPE);
	while (*argv != NULL)
		list_add(&command, *argv++);
	/* slurmd takes the last --conf, and this one has the user's attributes in it. */
	if (joining.attributes.length > 0)
		list_adopt(&command, string_format("--conf=%s", joining.attributes.data + 1));
	if (slurm_key_is_used())
		slurm_key_offer_to_daemon();
	slurmd_gate_enter(&command, configless, joining.restored);
}

static void warn_of_small_shared_memory(void)
{
	struct statvfs shm;

	if (!state_file_read(IN_RUN_DIR, SELF_FILE, NULL) && statvfs("/dev/shm", &shm) == 0 &&
	    shm.f_blocks > 0 && shm.f_blocks * shm.f_frsize <= DEFAULT_SHM_BYTES)
		fputs("/dev/shm has only 64 MB, and a job that needs more dies of a bus error; "
		      "give the "
		      "container --shm-size, or a memory-backed volume there\n",
		      stderr);
}

/* A configless node has at most the config of slurmd's last run. slurmd may be about to get a
 * newer one, so a failure on it does not keep slurmd from starting. */
int node_prepare_slurmd(char **argv)
{
	bool configless = !file_exists(LIVE_CONF);
	const char *directory = configless ? FETCHED_CONF_DIR : LIVE_CONF_DIR;
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer report = {0};
	int result;

	(void)argv;
	warn_of_small_shared_memory();
	conf_read(&conf, directory, SLURM_CONF, NULL);
	statedir_make_parent(&conf, "SlurmdSpoolDir", NULL);
	statedir_make_parent(&conf, "SlurmdLogFile", NULL);
	result = cgroup_conf_prepare(&conf, directory, &report);
	if (report.length > 0)
		fprintf(stderr, "%s\n", report.data);
	return result == 0 || configless ? EXIT_SUCCESS : EXIT_FAILURE;
}
