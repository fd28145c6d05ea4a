/* Draining this node, and emptying it before its container ends. */
#include "hook/compute/leave.h"

#include <stdio.h>

#include "hook/common/drain_reason.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"

enum {
	FIRST_POLL_MS = 50,
	LONGEST_POLL_MS = 1000,
	IDLE_TIMEOUT_MS = 3000,	  /* for the controller, with no job here to wait for */
	REQUEUE_TIME_MS = 2000,	  /* past the grace: for jobs to go on SIGTERM */
	MARK_DOWN_TIME_MS = 1500, /* and then to mark the node down */
};

bool leave_has_begun(void)
{
	return state_file_read(IN_RUN_DIR, SELF_DRAIN_FILE, NULL);
}

int leave_begin(struct buffer *error)
{
	AUTO_BUFFER struct buffer note = {0};

	record_put_number(&note, "since", clock_now_ms());
	return leave_has_begun() ? 0 : state_file_write(IN_RUN_DIR, SELF_DRAIN_FILE, &note, error);
}

/* Someone else's reason is kept. With ours in its place, the node would resume when it returns. */
static int drain(const struct node_info *node)
{
	if (drain_reason_is_foreign(node) ||
	    (drain_reason_is_own(node) && node_info_is(node, NODE_DRAIN)))
		return 0;
	if (self_set_state("DRAIN", REASON_LEAVING) < 0)
		return -1;
	fprintf(stderr, "%s drains\n", node->name);
	return 0;
}

enum node_status leave_advance(const struct node_info *node, bool grace_is_over)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_BUFFER struct buffer note = {0};
	AUTO_JOBS struct jobs jobs = {0};

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	state_file_read(IN_RUN_DIR, SELF_DRAIN_FILE, &note);
	if (drain(node) < 0 || node_jobs_query(&jobs) != SLURM_ANSWERED)
		return NODE_STATUS_UNREACHABLE;
	for (size_t i = 0; i < jobs.count; i++) {
		if (grace_is_over)
			node_jobs_requeue(&jobs.items[i], "the grace period is over");
		else if (node_jobs_is_due(&jobs.items[i], &settings,
					  clock_now_ms() - record_get_number(&note, "since")))
			node_jobs_requeue(&jobs.items[i], "nodesetUpdateJobPreemption asks for it");
	}
	return jobs.count > 0 ? NODE_STATUS_DRAINING : NODE_STATUS_DRAINED;
}

static enum node_status poll_node(bool grace_is_over)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (self_query_node(&infos, self_name(), NULL) != SLURM_ANSWERED)
		return NODE_STATUS_UNREACHABLE;
	return infos.count > 0 ? leave_advance(&infos.items[0], grace_is_over)
			       : NODE_STATUS_DRAINED;
}

static enum node_status wait_until_empty(int64_t end_ms, bool grace_is_over)
{
	enum node_status state = NODE_STATUS_UNREACHABLE;

	for (unsigned polls = 0; polls == 0 || clock_now_ms() < end_ms; polls++) {
		int64_t pause_ms = clock_backoff(polls, FIRST_POLL_MS, LONGEST_POLL_MS);

		slurm_query_set_deadline(node_jobs_any_step()
						 ? end_ms
						 : MIN(end_ms, clock_now_ms() + IDLE_TIMEOUT_MS));
		state = poll_node(grace_is_over);
		if (state == NODE_STATUS_DRAINED ||
		    (state == NODE_STATUS_UNREACHABLE && !node_jobs_any_step()))
			break;
		clock_sleep(MAX(MIN(pause_ms, end_ms - clock_now_ms()), 0));
	}
	return state;
}

/* DOWN also ends, as a node failure, the jobs that could not be requeued or are slow to go. */
static void mark_down(void)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (node_info_query(&infos, NULL, self_name(), NULL) != SLURM_ANSWERED || infos.count == 0)
		return;
	if (!drain_reason_is_foreign(&infos.items[0]))
		self_set_state("DOWN", REASON_STOPPED);
	else if (node_info_is(&infos.items[0], NODE_HAS_JOBS))
		self_set_state("DOWN", infos.items[0].reason);
}

void leave_for_good(void)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	int64_t grace_end_ms;
	enum node_status state = NODE_STATUS_DRAINING;

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	grace_end_ms = clock_now_ms() + settings.grace_ms;
	leave_begin(NULL);
	if (clock_now_ms() < grace_end_ms)
		state = wait_until_empty(grace_end_ms, false);
	/* The last poll may have been cut short by the end of the grace. */
	if (state == NODE_STATUS_DRAINING ||
	    (state == NODE_STATUS_UNREACHABLE && clock_now_ms() >= grace_end_ms))
		state = wait_until_empty(clock_now_ms() + REQUEUE_TIME_MS, true);
	slurm_query_set_deadline(clock_now_ms() + MARK_DOWN_TIME_MS);
	if (state != NODE_STATUS_UNREACHABLE || node_jobs_any_step())
		mark_down();
	if (state == NODE_STATUS_UNREACHABLE)
		fputs("the controller was not told that this node stops; it will requeue any job "
		      "here after SlurmdTimeout, or when the node returns\n",
		      stderr);
	node_jobs_kill_steps();
}
