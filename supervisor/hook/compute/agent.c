/* The service slurm-node, which stays beside slurmd from the node's joining to its leaving. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "hook/common/commands.h"
#include "hook/common/self.h"
#include "hook/compute/leave.h"
#include "hook/compute/lost_job.h"
#include "hook/compute/reconcile_node.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum {
	READY_FD = 3,
	FIRST_LOOK_MS = 10,
	LONGEST_LOOK_MS = 2000,
	IDLE_LOOK_MS = 60000,
	WARY_MS = 90000, /* so that two looks follow a reload, of which one is late enough */
	FIRST_PATIENCE_MS = 1500,
	LONGEST_PATIENCE_MS = 30000,
};

struct agent {
	int ready_fd;
	enum standing standing;
	unsigned looks; /* in a row with that outcome */
	unsigned hurries;
	int64_t hurry_at_ms, look_at_ms;
	pid_t look;
	bool look_again;
	pid_t slurmd; /* it changes with each reload */
	int64_t wary_until_ms;
};

static void announce_ready(struct agent *agent)
{
	if (agent->ready_fd >= 0)
		file_write_fd(agent->ready_fd, "\n", 1);
	descriptor_close(&agent->ready_fd);
}

static bool is_wary(struct agent *agent)
{
	AUTO_FREE char *text = self_status("/services/slurmd/pid");
	pid_t slurmd = (pid_t)strtol(text, NULL, 10);

	if (agent->slurmd != 0 && slurmd != agent->slurmd)
		agent->wary_until_ms = clock_now_ms() + WARY_MS;
	agent->slurmd = slurmd;
	return clock_now_ms() < agent->wary_until_ms;
}

/* Only a dynamic node can be forgotten by the controller, so a static one need not keep asking. */
static bool may_rest(const struct agent *agent)
{
	return agent->standing == STANDING_SETTLED && agent->look_at_ms != 0 && !self_is_dynamic();
}

/* In a process of its own, so that a controller that hangs cannot keep us from a SIGTERM. */
static void begin_look(struct agent *agent)
{
	bool impatient =
		agent->standing == STANDING_UNKNOWN && clock_now_ms() >= agent->hurry_at_ms;
	struct buffer why = {0};
	bool wary = is_wary(agent);
	enum standing standing;

	if (!wary && may_rest(agent)) {
		agent->look_at_ms = clock_now_ms() + IDLE_LOOK_MS;
		return;
	}
	if (impatient)
		agent->hurry_at_ms =
			clock_now_ms() +
			clock_backoff(++agent->hurries, FIRST_PATIENCE_MS, LONGEST_PATIENCE_MS);
	agent->look = fork();
	agent->look_at_ms = agent->look > 0 ? NEVER : clock_now_ms() + LONGEST_LOOK_MS;
	if (agent->look != 0)
		return;
	signals_reset();
	standing = tend_node(impatient, &why);
	if (wary && standing == STANDING_SETTLED)
		stranded_report(agent->slurmd);
	if (impatient && why.length > 0)
		fprintf(stderr, "%s\n", why.data);
	_exit((int)standing);
}

static int64_t pause_after(const struct agent *agent)
{
	if (agent->standing == STANDING_SETTLED || agent->standing == STANDING_DRAINED)
		return IDLE_LOOK_MS;
	return clock_backoff(agent->looks, FIRST_LOOK_MS, LONGEST_LOOK_MS);
}

static void end_look(struct agent *agent)
{
	enum standing standing = STANDING_UNHEARD;
	int status;

	if (agent->look <= 0 || waitpid(agent->look, &status, WNOHANG) <= 0)
		return;
	if (WIFEXITED(status) && WEXITSTATUS(status) < STANDING_UNHEARD)
		standing = (enum standing)WEXITSTATUS(status);
	agent->looks = standing == agent->standing ? agent->looks + 1 : 0;
	if (standing < STANDING_UNKNOWN) {
		agent->hurries = 0;
		announce_ready(agent);
	} else if (agent->looks == 0) {
		agent->hurry_at_ms = MAX(agent->hurry_at_ms, clock_now_ms() + FIRST_PATIENCE_MS);
	}
	agent->standing = standing;
	agent->look = 0;
	agent->look_at_ms =
		agent->look_again ? 0 : clock_deadline(clock_now_ms(), pause_after(agent));
	agent->look_again = false;
}

static int await_signal(const sigset_t *signals, int64_t deadline_ms)
{
	int timeout_ms = clock_timeout(deadline_ms);
	const struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};

	return sigtimedwait(signals, NULL, timeout_ms >= 0 ? &timeout : NULL);
}

/* SIGTERM also comes when only this service is restarted, and that must cost no job. */
static int stop(const struct agent *agent)
{
	AUTO_FREE char *stopping = self_status("/stopping");

	if (agent->look > 0) {
		kill(agent->look, SIGKILL);
		waitpid(agent->look, NULL, 0);
	}
	if (text_equal(stopping, "true"))
		leave_for_good();
	return EXIT_SUCCESS;
}

/* The launcher holds a signal back until it sees a handler, and sigtimedwait() shows none. */
static void never_called(int number)
{
	(void)number;
}

int node_agent(char **argv)
{
	struct agent agent = {.ready_fd = READY_FD, .standing = STANDING_UNHEARD};
	sigset_t signals;

	(void)argv;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGHUP, never_called);
	fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
	if (!self_is_dynamic())
		announce_ready(&agent);
	for (;;) {
		int number = await_signal(&signals, agent.look_at_ms);

		if (number == SIGTERM)
			return stop(&agent);
		if (number == SIGHUP) {
			agent.look_again = agent.look > 0;
			agent.look_at_ms = agent.look > 0 ? NEVER : 0;
		}
		end_look(&agent);
		if (clock_now_ms() >= agent.look_at_ms)
			begin_look(&agent);
	}
}
