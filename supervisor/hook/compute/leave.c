/* Emptying the node when its container stops. */
#include "hook/compute/leave.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/reconcile_node.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"

enum {
	FIRST_POLL_MS = 50,
	LONGEST_POLL_MS = 1000,
	IDLE_TIMEOUT_MS = 3000,	  /* for the controller, with no job here to wait for */
	REQUEUE_TIME_MS = 2000,	  /* past the grace: for jobs to go on SIGTERM */
	MARK_DOWN_TIME_MS = 1500, /* and then to mark the node down */
	SLURMD_STOP_TIME_MS = 1500,
};

static bool is_idle(const struct node_info *node)
{
	return !node_info_is(node, NODE_HAS_JOBS) && !node_jobs_any_step();
}

/* A job may reach an idle node until it is drained, so its record is then read again. `infos` gets
 * the last record. */
static enum node_status advance(struct node_infos *infos, bool grace_is_over)
{
	for (int round = 0;; round++) {
		node_info_free(infos);
		if (self_query(infos, NULL) != SLURM_ANSWERED)
			return NODE_STATUS_UNREACHABLE;
		if (infos->count == 0)
			return NODE_STATUS_DRAINED;
		if (!is_idle(infos->items))
			return reconcile_node_advance_drain(infos->items, grace_is_over);
		if (round > 0 || node_info_is(infos->items, NODE_OUT_OF_SERVICE))
			return NODE_STATUS_DRAINED;
		if (reconcile_node_drain(infos->items) < 0)
			return NODE_STATUS_UNREACHABLE;
	}
}

static enum node_status wait_until_empty(struct node_infos *infos, int64_t end_ms,
					 bool grace_is_over)
{
	enum node_status state = NODE_STATUS_UNREACHABLE;

	for (unsigned polls = 0; polls == 0 || clock_now_ms() < end_ms; polls++) {
		int64_t pause_ms = clock_backoff(polls, FIRST_POLL_MS, LONGEST_POLL_MS);

		slurm_query_set_deadline(node_jobs_any_step()
						 ? end_ms
						 : MIN(end_ms, clock_now_ms() + IDLE_TIMEOUT_MS));
		state = advance(infos, grace_is_over);
		if (state == NODE_STATUS_DRAINED ||
		    (state == NODE_STATUS_UNREACHABLE && !node_jobs_any_step()))
			break;
		clock_sleep(MAX(MIN(pause_ms, end_ms - clock_now_ms()), 0));
	}
	return state;
}

/* DOWN also ends, as a node failure, the jobs that could not be requeued or are slow to go. If the
 * last record had jobs, an epilog may have given a reason since. The syncer's drain was for this
 * container, and the next one must resume even if the syncer is down. */
static void mark_down(struct node_infos *infos)
{
	if (infos->count == 0 || node_info_is(infos->items, NODE_HAS_JOBS)) {
		node_info_free(infos);
		if (self_query(infos, NULL) != SLURM_ANSWERED || infos->count == 0)
			return;
	}
	if (!drain_reason_is_foreign(infos->items) || drain_reason_is_syncers(infos->items))
		self_set_state("DOWN", REASON_STOPPED);
	else if (node_info_is(infos->items, NODE_HAS_JOBS))
		self_set_state("DOWN", infos->items->reason);
}

/* On SIGTERM, slurmd waits up to two minutes for its threads, and one that is launching or ending
 * a job that has been killed may never finish. With no job left, it has nothing to save. */
static void limit_stop_of_slurmd(void)
{
	AUTO_FREE char *pid = init_client_status_value("/services/slurmd/pid");
	AUTO_CLOSE int slurmd = pidfd_open((pid_t)strtol(pid, NULL, 10), 0);
	int apart[2];

	if (slurmd < 0 || pipe(apart) < 0)
		return;
	if (fork() == 0) {
		/* The launcher ends whatever is left in this service's process group. */
		setsid();
		signals_reset();
		close(apart[1]);
		if (poll(&(struct pollfd){slurmd, POLLIN, 0}, 1, SLURMD_STOP_TIME_MS) == 0)
			pidfd_send_signal(slurmd, SIGKILL, NULL, 0);
		_exit(EXIT_SUCCESS);
	}
	close(apart[1]);
	poll(&(struct pollfd){apart[0], POLLIN, 0}, 1, SLURMD_STOP_TIME_MS);
	close(apart[0]);
}

void leave_cluster(void)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};
	int64_t grace_end_ms;
	enum node_status state = NODE_STATUS_DRAINING;

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	grace_end_ms = clock_now_ms() + settings.grace_ms;
	reconcile_node_request_drain(NULL);
	if (clock_now_ms() < grace_end_ms)
		state = wait_until_empty(&infos, grace_end_ms, false);
	/* The last poll may have been cut short by the end of the grace. */
	if (state == NODE_STATUS_DRAINING ||
	    (state == NODE_STATUS_UNREACHABLE && clock_now_ms() >= grace_end_ms))
		state = wait_until_empty(&infos, clock_now_ms() + REQUEUE_TIME_MS, true);
	slurm_query_set_deadline(clock_now_ms() + MARK_DOWN_TIME_MS);
	if (state != NODE_STATUS_UNREACHABLE || node_jobs_any_step())
		mark_down(&infos);
	if (state == NODE_STATUS_UNREACHABLE)
		fputs("the controller was not told that this node stops; it will requeue any job "
		      "here after SlurmdTimeout, or when the node returns\n",
		      stderr);
	node_jobs_kill_steps();
	limit_stop_of_slurmd();
}
