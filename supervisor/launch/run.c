/* One run of a service: follows its main process and stops its group. */
#include "launch/run.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/group.h"
#include "launch/health.h"
#include "launch/notify.h"
#include "launch/program.h"
#include "launch/reload.h"
#include "lib/base/clock.h"
#include "lib/base/poller.h"
#include "lib/base/process.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/s6.h"

enum { SLOW_START_GRACE_MS = 2000, LEFTOVER_POLL_MS = 50, REPEAT_TERM_MS = 1000 };

/* An sd_notify daemon stops its own helpers, in its own order. Any other service might not,
 * so its whole group is signalled. */
static void terminate(const struct run *run)
{
	pid_t target = run->notifies && run->main > 0 ? run->main : -run->group;

	kill(target, SIGTERM);
	kill(target, SIGCONT);
}

/* slurmctld forgets a TERM that comes while it starts, or while it tries a reload that then fails.
 * A daemon that is up gets only one, since some take a second as an order to quit at once. */
static void terminate_repeatedly(struct run *run)
{
	terminate(run);
	run->repeat_term_at_ms = clock_now_ms() + REPEAT_TERM_MS;
}

void run_stop(struct run *run, enum ending why, int64_t grace_ms)
{
	if (run->ending != ENDING_UNKNOWN)
		return;
	run->ending = why;
	run->kill_at_ms = clock_deadline(clock_now_ms(), grace_ms);
	child_free(&run->probe);
	if (run->notifies && !run->ready)
		terminate_repeatedly(run);
	else
		terminate(run);
}

static void probe_if_started(struct run *run)
{
	bool awaits_notice = run->notifies && !run->sent_ready;

	if (!run->oneshot && !run->ready && !awaits_notice && run->exec_fd < 0 && run->ready_fd < 0)
		health_confirm(run);
}

static void handle_notice(struct run *run, const struct notice *notice)
{
	bool moved = notice->main_pid > 0 && notice->main_pid != run->main &&
		     getpgid(notice->main_pid) == run->group;

	if (moved) {
		run->main = notice->main_pid;
		s6_event_report(REPORT_MAIN, run->main, getpid());
		/* The TERM may have gone to the previous main process, in the middle of a reload.
		 */
		if (run->ending != ENDING_UNKNOWN)
			terminate(run);
	}
	if (!notice->ready)
		return;
	run->sent_ready = true;
	if (run->ready)
		reload_concluded(run, moved ? run->main : 0, 0);
	else
		probe_if_started(run);
}

static void read_notices(void *context)
{
	struct run *run = context;
	struct notice notice;

	while (run->main > 0 && notify_receive(run->notify_fd, &notice))
		handle_notice(run, &notice);
}

static void read_exec_result(void *context)
{
	struct run *run = context;
	char failure;
	bool failed = read(run->exec_fd, &failure, 1) > 0;

	descriptor_close(&run->exec_fd);
	if (!failed)
		probe_if_started(run);
}

static void read_ready_line(void *context)
{
	struct run *run = context;
	char bytes[256];
	ssize_t length = read(run->ready_fd, bytes, sizeof(bytes));
	bool said = length > 0 && memchr(bytes, '\n', (size_t)length) != NULL;

	if (said || length <= 0)
		descriptor_close(&run->ready_fd);
	if (said)
		probe_if_started(run);
}

/* Slurm says nothing when a reload fails. But the successor that it forked comes to us as an
 * orphan: a process of the group, with the daemon's name, that ends in an error. One name may be
 * a prefix of the other (slurmctld, slurmctld-wlm), because the successor is run by its real path.
 */
static bool is_failed_successor(const struct run *run, const siginfo_t *ended)
{
	struct process orphan, daemon;

	return run->notifies && run->ready && run->main > 0 && ended->si_pid != run->main &&
	       ended->si_status != 0 && process_read(ended->si_pid, &orphan) &&
	       orphan.group == run->group && process_read(run->main, &daemon) &&
	       (text_starts(orphan.name, daemon.name) || text_starts(daemon.name, orphan.name));
}

static void main_ended(struct run *run, int status)
{
	run->main = 0;
	run->status = status;
	/* The group's other processes get the rest of the grace period only if they got TERM too.
	 */
	if (run->ending == ENDING_UNKNOWN || run->notifies)
		run->kill_at_ms = clock_now_ms();
	if (run->ending == ENDING_UNKNOWN)
		run->ending = ENDING_EXITED;
}

static void reap(struct run *run)
{
	for (;;) {
		siginfo_t ended = {0};
		int status = 0;

		if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || ended.si_pid == 0)
			return;
		/* A daemon names its successor and then exits, so read its messages first. */
		read_notices(run);
		if (is_failed_successor(run, &ended)) {
			reload_concluded(run, ended.si_pid, ended.si_status);
			if (run->ending != ENDING_UNKNOWN)
				terminate_repeatedly(run);
		}
		waitpid(ended.si_pid, &status, 0);
		if (ended.si_pid == run->main)
			main_ended(run, status);
		else
			child_claim(&run->probe, ended.si_pid, status);
	}
}

static void read_signals(void *context)
{
	struct run *run = context;
	struct signalfd_siginfo got;

	while (read(run->signal_fd, &got, sizeof(got)) == (ssize_t)sizeof(got)) {
		int number = (int)got.ssi_signo;

		if (number == SIGCHLD)
			reap(run);
		else if (number == SIGTERM)
			run_stop(run, ENDING_ASKED, record_get_number(run->launch, "timeoutDown"));
		else if (number == LAUNCH_RELOAD_SIGNAL)
			reload_request(run, got.ssi_int);
		else if (number != SIGPIPE && number != SIGCONT)
			reload_forward(run, number);
	}
}

static int open_signal_fd(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	return signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
}

static int start(struct run *run, int lock_fd)
{
	int failure[2], ready[2] = {-1, -1};

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	run->signal_fd = open_signal_fd();
	if (run->notifies &&
	    (run->notify_fd = socket_bind(NOTIFY_SOCKET_NAME, SOCK_DGRAM, 0600)) < 0)
		return -1;
	if (run->signal_fd < 0 || pipe2(failure, O_CLOEXEC) < 0 ||
	    (record_get_number(run->launch, "ready.fd") != 0 && pipe2(ready, O_CLOEXEC) < 0))
		return -1;
	run->group = fork();
	if (run->group < 0)
		return -1;
	if (run->group == 0) {
		group_create();
		close(lock_fd);
		signals_reset();
		program_become(run->launch, failure[1], ready[1]);
	}
	setpgid(run->group, run->group);
	descriptor_close(&failure[1]);
	descriptor_close(&ready[1]);
	run->exec_fd = failure[0];
	run->ready_fd = ready[0];
	run->main = run->group;
	s6_event_report(REPORT_MAIN, run->main, getpid());
	return 0;
}

/* Processes that a successful oneshot leaves behind keep running. */
static bool is_over(const struct run *run)
{
	if (run->main > 0)
		return false;
	return (run->oneshot && run->ending == ENDING_EXITED && run->status == 0) ||
	       group_is_empty(run->group);
}

static void advance(struct run *run, struct poller *poller)
{
	int64_t now_ms = clock_now_ms();

	if (now_ms >= run->up_deadline_ms)
		run_stop(run, ENDING_TOO_SLOW, SLOW_START_GRACE_MS);
	if (run->ending == ENDING_UNKNOWN) {
		poller_wake_at(poller, reload_advance(run, now_ms));
		poller_wake_at(poller, health_advance(run, now_ms));
		poller_wake_at(poller, run->up_deadline_ms);
		poller_add_child(poller, &run->probe);
	}
	if (run->main > 0) {
		if (now_ms >= run->repeat_term_at_ms)
			terminate_repeatedly(run);
		poller_wake_at(poller, run->repeat_term_at_ms);
	}
	if (now_ms >= run->kill_at_ms) {
		if (run->ending == ENDING_ASKED && (run->main > 0 || !run->notifies))
			run->ending = ENDING_ASKED_AND_KILLED;
		kill(-run->group, SIGKILL);
		run->kill_at_ms = NEVER;
	}
	poller_wake_at(poller, run->kill_at_ms);
	/* A member whose parent has left the group ends without a SIGCHLD to us. */
	if (run->main == 0)
		poller_wake_at(poller, now_ms + LEFTOVER_POLL_MS);
}

void run_service(struct run *run, const struct buffer *launch, int lock_fd)
{
	struct poller poller = POLLER_EMPTY;

	*run = (struct run){
		.launch = launch,
		.oneshot = record_get_number(launch, "oneshot") != 0,
		.notifies = record_get_number(launch, "ready.notify") != 0,
		.notify_fd = -1,
		.up_deadline_ms =
			clock_deadline(clock_now_ms(), record_get_number(launch, "timeoutUp")),
		.kill_at_ms = NEVER,
		.repeat_term_at_ms = NEVER,
		.probe = CHILD_NONE,
		.probe_at_ms = NEVER,
	};
	if (start(run, lock_fd) < 0) {
		fprintf(stderr, "cannot start: %m\n");
		run->ending = ENDING_EXITED;
		run->status = SIGKILL;
		return;
	}
	while (!is_over(run)) {
		advance(run, &poller);
		poller_add(&poller, run->exec_fd, POLLIN, read_exec_result, run);
		poller_add(&poller, run->ready_fd, POLLIN, read_ready_line, run);
		poller_add(&poller, run->main > 0 ? run->notify_fd : -1, POLLIN, read_notices, run);
		poller_add(&poller, run->signal_fd, POLLIN, read_signals, run);
		poller_wait(&poller);
	}
	child_free(&run->probe);
	group_release();
}
