/* Compares the controller's record of this node with what it should be, and corrects it: for the
 * service slurm-node, `slurm-init drain` and `slurm-init undrain`. */
#include "hook/compute/reconcile_node.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/requeue.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

enum { REASON_LIMIT = 200 };
enum { FIRST_WAIT_MS = 100, LONGEST_WAIT_MS = 5000 }; /* between two requests to the controller */

static bool drain_is_requested(void)
{
	return state_file_read(IN_RUN_DIR, SELF_DRAIN_FILE, NULL);
}

int reconcile_node_request_drain(struct buffer *error)
{
	AUTO_BUFFER struct buffer note = {0};

	record_put_number(&note, "since", clock_now_ms());
	return drain_is_requested() ? 0
				    : state_file_write(IN_RUN_DIR, SELF_DRAIN_FILE, &note, error);
}

/* Someone else's reason is kept. With ours in its place, the node would resume when it returns. */
int reconcile_node_drain(const struct node_info *node)
{
	if (drain_reason_is_foreign(node) ||
	    (drain_reason_is_own(node) && node_info_is(node, NODE_DRAIN)))
		return 0;
	if (self_set_state("DRAIN", REASON_LEAVING) < 0)
		return -1;
	fprintf(stderr, "%s drains\n", node->name);
	return 0;
}

enum node_status reconcile_node_advance_drain(const struct node_info *node, bool grace_is_over)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_BUFFER struct buffer note = {0};
	AUTO_JOBS struct jobs jobs = {0};

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	state_file_read(IN_RUN_DIR, SELF_DRAIN_FILE, &note);
	if (reconcile_node_drain(node) < 0 || node_jobs_query(&jobs) != SLURM_ANSWERED)
		return NODE_STATUS_UNREACHABLE;
	for (size_t i = 0; i < jobs.count; i++) {
		if (grace_is_over)
			requeue_job(&jobs.items[i], "the grace period is over");
		else
			requeue_if_due(&jobs.items[i], &settings,
				       clock_now_ms() - record_get_number(&note, "since"));
	}
	return jobs.count > 0 ? NODE_STATUS_DRAINING : NODE_STATUS_DRAINED;
}

static void explain_refusal(struct buffer *why)
{
	AUTO_BUFFER struct buffer config = {0};
	AUTO_FREE char *select = NULL;
	AUTO_FREE char *limit = NULL;

	buffer_printf(why, "the controller has not taken %s as a node", self_name());
	if (daemon_info_config(&config, NULL, NULL) != SLURM_ANSWERED)
		return;
	select = daemon_info_get(&config, "SelectType");
	limit = daemon_info_get(&config, "MaxNodeCount");
	if (select != NULL && strstr(select, "cons_tres") == NULL)
		buffer_add(why, ": dynamic nodes need SelectType=select/cons_tres");
	else if (limit != NULL)
		buffer_printf(why, "; if MaxNodeCount=%s leaves no room, raise it in slurm.conf",
			      limit);
}

/* Slurm notices only a lost batch script, and that only if it is old enough. */
static bool has_dead_job(const struct node_info *node, const struct buffer *self)
{
	AUTO_JOBS struct jobs jobs = {0};

	if (record_get_number(self, "ended") != 0 || !node_info_is(node, NODE_HAS_JOBS) ||
	    node_jobs_query(&jobs) != SLURM_ANSWERED)
		return false;
	for (size_t i = 0; i < jobs.count; i++)
		if (jobs.items[i].start_s < record_get_number(self, "first") &&
		    text_equal(jobs.items[i].state, "RUNNING") &&
		    !node_jobs_has_step(jobs.items[i].number))
			return true;
	return false;
}

/* If the node lacks REASON_JOINING, the controller knew it already, and it keeps its state. */
static int apply_initial_state(const struct node_info *node)
{
	AUTO_BUFFER struct buffer initial = {0};

	if (!drain_reason_is(node, REASON_JOINING) ||
	    !state_file_read(IN_RUN_DIR, SELF_INITIAL_STATE_FILE, &initial))
		return 0;
	if (self_set_state(record_get(&initial, "state"), record_get(&initial, "reason")) < 0)
		return -1;
	fprintf(stderr, "%s has joined in the state %s\n", self_name(),
		record_get(&initial, "state"));
	state_file_remove(IN_RUN_DIR, SELF_INITIAL_STATE_FILE);
	return 0;
}

/* A node that is resumed counts as silent until it registers again. */
static int resume(void)
{
	if (self_set_state("RESUME", NULL) < 0)
		return -1;
	fprintf(stderr, "%s is back in service\n", self_name());
	init_client_signal("slurmd", SIGHUP);
	return 0;
}

/* Returns whether there is a reason why the node cannot run jobs. */
static bool read_unfit(struct buffer *why)
{
	return state_file_read(IN_RUN_DIR, SELF_UNFIT_FILE, why) ||
	       state_file_read(IN_RUN_DIR, SELF_UNHEALTHY_FILE, why);
}

/* Someone else's reason is kept, as in reconcile_node_drain(). */
static enum node_status keep_out_of_service(const struct node_info *node, const struct buffer *why)
{
	AUTO_FREE char *reason = string_format(
		REASON_UNFIT "%.*s", (int)MIN(strcspn(why->data, "\n"), REASON_LIMIT), why->data);

	if (drain_reason_is_foreign(node) ||
	    (node_info_is(node, NODE_DRAIN) && drain_reason_is(node, reason)))
		return NODE_STATUS_IN_ORDER;
	fprintf(stderr, "%s drains, as it %s\n", node->name,
		state_file_read(IN_RUN_DIR, SELF_UNFIT_FILE, NULL)
			? "cannot run the controller's config"
			: "fails a health check");
	return self_set_state("DRAIN", reason) == 0 ? NODE_STATUS_IN_ORDER
						    : NODE_STATUS_UNREACHABLE;
}

void reconcile_node_drain_if_unfit(const struct node_info *node)
{
	AUTO_BUFFER struct buffer why = {0};

	if (read_unfit(&why))
		keep_out_of_service(node, &why);
}

static bool slurmd_is_ready(void)
{
	return init_client_service_is("slurmd", "ready") || init_client_service_is("slurmd", "");
}

static enum node_status reconcile_registered(const struct node_info *node,
					     const struct buffer *self)
{
	bool arriving = !state_file_read(IN_RUN_DIR, SELF_ARRIVED_FILE, NULL);
	/* A new container is how a dynamic node comes back, whatever ReturnToService says. */
	bool was_lost = arriving && self_is_dynamic() && drain_reason_is_absence(node);
	AUTO_BUFFER struct buffer unfit = {0};

	if (arriving) {
		/* The controller resolves a static node's name only once, unless it is set anew. */
		if (*node->address != '\0' && !node_info_is(node, NODE_DYNAMIC))
			node_info_set_address(node->name, node->address, NULL);
		if (has_dead_job(node, self) && node_jobs_end_dead(node))
			return NODE_STATUS_UNREACHABLE;
		if (drain_reason_is_foreign(node) && !drain_reason_is(node, REASON_JOINING))
			fprintf(stderr, "%s stays out of service: %s\n", node->name, node->reason);
	}
	if (apply_initial_state(node) < 0)
		return NODE_STATUS_UNREACHABLE;
	read_unfit(&unfit);
	if (!drain_is_requested() && unfit.length == 0 && (drain_reason_is_own(node) || was_lost) &&
	    (!slurmd_is_ready() || resume() < 0))
		return NODE_STATUS_UNREACHABLE;
	state_file_write_line(IN_RUN_DIR, SELF_ARRIVED_FILE, "", NULL);
	if (drain_is_requested())
		return reconcile_node_advance_drain(node, false);
	return unfit.length > 0 ? keep_out_of_service(node, &unfit) : NODE_STATUS_IN_ORDER;
}

/* The lock on changing the node's state is held until the descriptor is closed. */
static int take_lock(void)
{
	AUTO_FREE char *path = path_join(paths_runtime(), SELF_DIRECTORY);
	int fd = directory_make(path, 0700) < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

bool reconcile_node_answers_boot(const struct node_info *node)
{
	return node_info_is(node, NODE_BOOTING) &&
	       !state_file_read(IN_RUN_DIR, SELF_ARRIVED_FILE, NULL);
}

enum node_status reconcile_node(bool retry_registration, struct buffer *why)
{
	AUTO_CLOSE int lock = take_lock();
	AUTO_BUFFER struct buffer self = {0};
	AUTO_BUFFER struct buffer unfit = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};

	state_file_read(IN_RUN_DIR, SELF_FILE, &self);
	if (self_query(&infos, why) != SLURM_ANSWERED)
		return NODE_STATUS_UNREACHABLE;
	/* slurmd started while the controller was away, and so has not reported the boot. */
	if (infos.count > 0 && reconcile_node_answers_boot(infos.items) &&
	    !record_get_number(&self, "booted")) {
		if (retry_registration)
			init_client_signal("slurmd", 0);
		return NODE_STATUS_UNREGISTERED;
	}
	if (infos.count > 0 && infos.items[0].started_s > 0 &&
	    infos.items[0].started_s >= record_get_number(&self, "started"))
		return reconcile_registered(&infos.items[0], &self);
	/* A slurmd that is down must not keep its node from draining. */
	if (infos.count > 0 && drain_is_requested())
		return reconcile_node_advance_drain(&infos.items[0], false) == NODE_STATUS_DRAINED
			       ? NODE_STATUS_DRAINED
			       : NODE_STATUS_DRAINING;
	/* One that has refused a reconfigure has not registered since. */
	if (infos.count > 0 && read_unfit(&unfit))
		keep_out_of_service(&infos.items[0], &unfit);
	if (retry_registration && (self_is_dynamic() || (unfit.length > 0 && infos.count > 0))) {
		if (infos.count == 0)
			explain_refusal(why);
		/* A node that the controller does not know joins again when slurmd restarts. */
		init_client_signal("slurmd", infos.count == 0 ? 0 : SIGHUP);
	}
	return NODE_STATUS_UNREGISTERED;
}

/* UNDRAIN is the only request that has this effect without a change to the jobs. It has it even
 * where it fails halfway. It also marks the node as not responding, so no job starts there before
 * a drain is put back. A record from slurm-link might lack a drain that is only just made. */
void reconcile_node_postpone_timeout(void)
{
	AUTO_CLOSE int lock = take_lock();
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_FREE char *reason = NULL;

	if (self_query_node(&infos, self_name(), NULL) != SLURM_ANSWERED || infos.count == 0 ||
	    !node_info_is(infos.items, NODE_HAS_JOBS))
		return;
	reason = drain_reason_given(infos.items);
	node_info_set_state(NULL, self_name(), "UNDRAIN", NULL, NULL);
	for (unsigned tries = 0; node_info_is(infos.items, NODE_DRAIN) &&
				 self_set_state("DRAIN", *reason != '\0' ? reason : "drained") < 0;
	     tries++)
		clock_sleep(clock_backoff(tries, FIRST_WAIT_MS, LONGEST_WAIT_MS));
	fputs("slurmd does not answer, so the controller is told to keep this node's jobs\n",
	      stderr);
}

static bool may_act(const char *command)
{
	bool is_node = !init_client_service_is(AGENT_SERVICE, "");

	if (!is_node)
		fprintf(stderr, "slurm-init %s works only in a running compute container\n",
			command);
	else if (geteuid() != 0)
		fprintf(stderr, "permission denied: only root may %s\n", command);
	return is_node && geteuid() == 0;
}

/* The slurm-node service finishes the work, also if the controller answers only later. */
static enum node_status act(bool waits)
{
	AUTO_BUFFER struct buffer why = {0};
	enum node_status outcome = reconcile_node(false, &why);

	init_client_signal(AGENT_SERVICE, SIGHUP);
	for (unsigned polls = 0;
	     waits && (outcome == NODE_STATUS_DRAINING || outcome == NODE_STATUS_UNREACHABLE);
	     polls++) {
		clock_sleep(clock_backoff(polls, FIRST_WAIT_MS, LONGEST_WAIT_MS));
		buffer_free(&why);
		outcome = reconcile_node(false, &why);
	}
	if (outcome >= NODE_STATUS_UNREGISTERED)
		fprintf(stderr, "%s; this takes effect once the controller has the node\n",
			why.length > 0 ? why.data : "the node has not registered");
	return outcome;
}

int node_drain(char **argv)
{
	AUTO_BUFFER struct buffer error = {0};
	enum node_status outcome;

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (reconcile_node_request_drain(&error) < 0) {
		fprintf(stderr, "cannot record the drain: %s\n", error.data);
		return EXIT_FAILURE;
	}
	outcome = act(text_equal(argv[1], "--wait"));
	if (outcome < NODE_STATUS_UNREGISTERED)
		printf("%s: %s\n", self_name(),
		       outcome == NODE_STATUS_DRAINED	 ? "drained"
		       : outcome == NODE_STATUS_DRAINING ? "draining"
							 : "the drain was called off");
	return outcome == NODE_STATUS_DRAINED || outcome == NODE_STATUS_DRAINING ? EXIT_SUCCESS
										 : EXIT_FAILURE;
}

int node_undrain(char **argv)
{
	AUTO_FREE char *stopping = init_client_status_value("/stopping");
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (text_equal(stopping, "true")) {
		fputs("the container is stopping\n", stderr);
		return EXIT_FAILURE;
	}
	state_file_remove(IN_RUN_DIR, SELF_DRAIN_FILE);
	if (act(false) >= NODE_STATUS_UNREGISTERED)
		return EXIT_FAILURE;
	if (self_query(&infos, NULL) == SLURM_ANSWERED && infos.count > 0 &&
	    drain_reason_is_foreign(&infos.items[0]))
		printf("%s: still out of service for a reason that someone else gave: %s\n",
		       self_name(), infos.items[0].reason);
	else
		printf("%s: in service\n", self_name());
	return EXIT_SUCCESS;
}
