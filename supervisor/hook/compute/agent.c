/* The service slurm-node, which runs beside slurmd. It reconciles the node from time to time, and
 * empties it when the container stops. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/compute/leave.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/reconcile_node.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

enum {
	READY_FD = 3,
	FIRST_POLL_MS = 10,
	LONGEST_POLL_MS = 2000,
	IDLE_POLL_MS = 60000,
	RECENT_RELOAD_MS = 90000, /* two polls, so that one is late enough to find a lost job */
	LAUNCH_TIMEOUT_S = 20,	  /* by default, Slurm allows this long for a batch job's launch */
	FIRST_RETRY_MS = 1500,
	LONGEST_RETRY_MS = 30000,
	MOST_DELIVERIES = 5, /* Slurm may refuse the settings every time */
};

struct agent {
	int ready_fd;
	enum node_status outcome;
	unsigned polls;	  /* in a row with that outcome */
	unsigned retries; /* of the registration */
	int64_t retry_at_ms, poll_at_ms;
	pid_t poller; /* the child that polls now, or 0 */
	bool poll_again;
	bool postpones; /* the next poll is to restart SlurmdTimeout */
	pid_t slurmd;	/* it changes with each reload */
	int64_t reload_recent_until_ms;
};

static void announce_ready(struct agent *agent)
{
	if (agent->ready_fd >= 0)
		file_write_fd(agent->ready_fd, "\n", 1);
	descriptor_close(&agent->ready_fd);
}

static bool recently_reloaded(struct agent *agent)
{
	AUTO_FREE char *text = init_client_status_value("/services/slurmd/pid");
	pid_t slurmd = (pid_t)strtol(text, NULL, 10);

	if (agent->slurmd != 0 && slurmd != agent->slurmd)
		agent->reload_recent_until_ms = clock_now_ms() + RECENT_RELOAD_MS;
	agent->slurmd = slurmd;
	return clock_now_ms() < agent->reload_recent_until_ms;
}

static bool is_child_of(pid_t pid, const void *parent)
{
	struct process process;

	return process_read(pid, &process) && process.parent == *(const pid_t *)parent;
}

/* An allocation need not have a step here, nor need a job that waits for another node's prolog. */
static bool is_lost(const struct job *job)
{
	return text_equal(job->batch_host, self_name()) &&
	       time(NULL) - job->start_s > LAUNCH_TIMEOUT_S && !node_jobs_has_step(job->number) &&
	       job->batch && text_equal(job->state, "RUNNING") && text_equal(job->reason, "None");
}

/* A reconfigure or a kill can lose a batch job's launch, and the job then counts as running with no
 * process. Slurm requeues it when the node next registers, but may take half an hour to ask. So if
 * this node has such a job, slurmd is made to register now. */
static void report_lost_job(pid_t slurmd)
{
	AUTO_JOBS struct jobs jobs = {0};

	/* A child of slurmd may be a slow prolog, and a registration would requeue its job. */
	if (slurmd <= 0 || process_any(is_child_of, &slurmd) ||
	    node_jobs_query(&jobs) != SLURM_ANSWERED)
		return;
	for (size_t i = 0; i < jobs.count; i++) {
		if (!is_lost(&jobs.items[i]))
			continue;
		fprintf(stderr, "job %s has no process here, so slurmd registers again\n",
			jobs.items[i].id);
		init_client_signal("slurmd", SIGHUP);
		return;
	}
}

/* A node's features, weight and GRES go to the controller as slurmd starts, and that start does not
 * wait for a controller that is away. */
static void deliver_settings(void)
{
	AUTO_BUFFER struct buffer self = {0};
	int64_t failures;

	state_file_read(IN_RUN_DIR, SELF_FILE, &self);
	failures = record_get_number(&self, "undelivered");
	if (failures == 0 || failures >= MOST_DELIVERIES)
		return;
	fputs("the controller has missed this node's new settings, so slurmd restarts\n", stderr);
	init_client_signal("slurmd", 0);
}

/* Only a dynamic node can be forgotten by the controller, and slurm-link would be told of that. */
static bool may_be_forgotten(void)
{
	AUTO_BUFFER struct buffer notice = {0};

	return self_is_dynamic() &&
	       !(link_read_notice(&notice) && record_get(&notice, "slurm-state") != NULL);
}

/* In a process of its own, so that a controller that hangs cannot keep us from a SIGTERM. */
static void begin_poll(struct agent *agent)
{
	bool retry_registration =
		agent->outcome == NODE_STATUS_UNREGISTERED && clock_now_ms() >= agent->retry_at_ms;
	struct buffer why = {0};
	bool reloaded = recently_reloaded(agent), postpones = agent->postpones;
	enum node_status outcome;

	if (!reloaded && agent->outcome == NODE_STATUS_IN_ORDER && agent->poll_at_ms != 0 &&
	    !may_be_forgotten()) {
		agent->poll_at_ms = clock_now_ms() + IDLE_POLL_MS;
		return;
	}
	if (retry_registration)
		agent->retry_at_ms =
			clock_now_ms() +
			clock_backoff(++agent->retries, FIRST_RETRY_MS, LONGEST_RETRY_MS);
	agent->postpones = false;
	agent->poller = fork();
	agent->poll_at_ms = agent->poller > 0 ? NEVER : clock_now_ms() + LONGEST_POLL_MS;
	if (agent->poller != 0)
		return;
	signals_reset();
	if (postpones)
		reconcile_node_postpone_timeout();
	outcome = reconcile_node(retry_registration, &why);
	if (reloaded && outcome == NODE_STATUS_IN_ORDER)
		report_lost_job(agent->slurmd);
	if (outcome == NODE_STATUS_IN_ORDER)
		deliver_settings();
	if (retry_registration && why.length > 0)
		fprintf(stderr, "%s\n", why.data);
	_exit((int)outcome);
}

static void end_poll(struct agent *agent)
{
	enum node_status outcome = NODE_STATUS_UNREACHABLE;
	int64_t pause_ms = IDLE_POLL_MS;
	int status;

	if (agent->poller <= 0 || waitpid(agent->poller, &status, WNOHANG) <= 0)
		return;
	if (WIFEXITED(status) && WEXITSTATUS(status) < NODE_STATUS_UNREACHABLE)
		outcome = (enum node_status)WEXITSTATUS(status);
	agent->polls = outcome == agent->outcome ? agent->polls + 1 : 0;
	if (outcome < NODE_STATUS_UNREGISTERED) {
		agent->retries = 0;
		announce_ready(agent);
	} else if (agent->polls == 0) {
		agent->retry_at_ms = MAX(agent->retry_at_ms, clock_now_ms() + FIRST_RETRY_MS);
	}
	agent->outcome = outcome;
	agent->poller = 0;
	if (outcome != NODE_STATUS_IN_ORDER && outcome != NODE_STATUS_DRAINED)
		pause_ms = clock_backoff(agent->polls, FIRST_POLL_MS, LONGEST_POLL_MS);
	agent->poll_at_ms = agent->poll_again ? 0 : clock_now_ms() + pause_ms;
	agent->poll_again = false;
}

/* SIGTERM also comes when only this service is restarted, and that must cost no job. */
static int stop(const struct agent *agent)
{
	AUTO_FREE char *stopping = init_client_status_value("/stopping");

	if (agent->poller > 0) {
		kill(agent->poller, SIGKILL);
		waitpid(agent->poller, NULL, 0);
	}
	if (text_equal(stopping, "true"))
		leave_cluster();
	return EXIT_SUCCESS;
}

/* The launcher holds a signal back until it sees a handler, and sigtimedwait() shows none. */
static void never_called(int number)
{
	(void)number;
}

int node_agent(char **argv)
{
	struct agent agent = {.ready_fd = READY_FD, .outcome = NODE_STATUS_UNREACHABLE};
	sigset_t signals;

	(void)argv;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, AGENT_POSTPONE_SIGNAL);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGHUP, never_called);
	signal(AGENT_POSTPONE_SIGNAL, never_called);
	fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
	if (!self_is_dynamic())
		announce_ready(&agent);
	for (;;) {
		int timeout_ms = clock_timeout(agent.poll_at_ms);
		const struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
		int number = sigtimedwait(&signals, NULL, timeout_ms >= 0 ? &timeout : NULL);

		if (number == SIGTERM)
			return stop(&agent);
		agent.postpones |= number == AGENT_POSTPONE_SIGNAL;
		if (number == SIGHUP || number == AGENT_POSTPONE_SIGNAL) {
			agent.poll_again = agent.poller > 0;
			agent.poll_at_ms = agent.poller > 0 ? NEVER : 0;
		}
		end_poll(&agent);
		if (clock_now_ms() >= agent.poll_at_ms)
			begin_poll(&agent);
	}
}
