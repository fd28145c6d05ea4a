/* One run of a service: follows its main process, probes it, passes signals on to it, and stops its
 * group. The only user of libmunge. */
#include "launch/run.h"

#include <fcntl.h>
#include <munge.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/group.h"
#include "launch/notify.h"
#include "launch/program.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/poller.h"
#include "lib/base/process.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/s6.h"

enum { SLOW_START_GRACE_MS = 2000, LEFTOVER_POLL_MS = 50 };

/* An sd_notify daemon stops its own helpers, in its own order. Any other service might not,
 * so its whole group is signalled. */
static void terminate(const struct run *run)
{
	pid_t target = run->notifies && run->main > 0 ? run->main : -run->group;

	kill(target, SIGTERM);
	kill(target, SIGCONT);
}

static void run_stop(struct run *run, enum ending why, int64_t grace_ms)
{
	if (run->ending != ENDING_UNKNOWN)
		return;
	run->ending = why;
	run->kill_at_ms = clock_deadline(clock_now_ms(), grace_ms);
	child_free(&run->probe);
	terminate(run);
}

enum { LONGEST_PAUSE_MS = 1000, QUIET_START_MS = 1000 };

/* libmunge would retry a socket that nobody listens on for two seconds, so during a start we
 * connect first. The watchdog does not: munged logs each such connection, which wakes the init. */
static int probe_munge(const char *socket_path, bool starting, struct buffer *error)
{
	AUTO_CLOSE int listening = starting ? socket_connect(socket_path, SOCK_STREAM) : -1;
	AUTO_FREE char *credential = NULL;
	munge_ctx_t context;
	munge_err_t result;

	if (starting && listening < 0)
		return buffer_line(error, "%s: %m", socket_path);
	context = munge_ctx_create();
	result = munge_ctx_set(context, MUNGE_OPT_SOCKET, socket_path);
	if (result == EMUNGE_SUCCESS)
		result = munge_encode(&credential, context, NULL, 0);
	if (result == EMUNGE_SUCCESS)
		result = munge_decode(credential, context, NULL, NULL, NULL, NULL);
	munge_ctx_destroy(context);
	return result == EMUNGE_SUCCESS ? 0 : buffer_line(error, "%s", munge_strerror(result));
}

static bool connects(int family, const void *address, socklen_t length)
{
	AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return fd >= 0 && connect(fd, (const struct sockaddr *)address, length) == 0;
}

static int probe_tcp(uint16_t port, struct buffer *error)
{
	const struct sockaddr_in four = {.sin_family = AF_INET,
					 .sin_port = htons(port),
					 .sin_addr = {htonl(INADDR_LOOPBACK)}};
	const struct sockaddr_in6 six = {
		.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};

	if (connects(AF_INET, &four, sizeof(four)) || connects(AF_INET6, &six, sizeof(six)))
		return 0;
	return buffer_line(error, "nothing listens on port %u", port);
}

static int probe(const struct buffer *launch, bool for_readiness, struct buffer *error)
{
	const char *munge = record_get(launch, "ready.munge");
	int64_t port = record_get_number(launch, "ready.tcp");
	AUTO_LIST struct list argv = {0};

	if (!for_readiness)
		record_get_list(launch, "watchdog.exec", &argv);
	if (argv.count == 0) {
		if ((munge != NULL && probe_munge(munge, for_readiness, error) < 0) ||
		    (port != 0 && probe_tcp((uint16_t)port, error) < 0))
			return -1;
		record_get_list(launch, "ready.exec", &argv);
	}
	if (argv.count == 0)
		return 0;
	if (program_assume_identity(launch, error) < 0)
		return -1;
	program_exec(argv.items);
}

static bool probe_is_declared(const struct buffer *launch)
{
	return record_get(launch, "ready.munge") != NULL ||
	       record_get(launch, "ready.exec") != NULL ||
	       record_get_number(launch, "ready.tcp") != 0;
}

static bool awaits_readiness(const struct run *run)
{
	return !run->ready || run->confirming;
}

/* The child exits 0 if the service answered, and otherwise says why not. */
static void probe_start(struct run *run)
{
	struct buffer error = {0};
	int result;

	run->probing = true;
	if (!child_fork(&run->probe, record_get_number(run->launch, "watchdog.timeout")))
		return;
	result = probe(run->launch, awaits_readiness(run), &error);
	fputs(buffer_text(&error), stderr);
	_exit(result == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void probe_passed(struct run *run, int64_t now_ms)
{
	if (!run->ready) {
		file_write_fd(LAUNCH_READY_FD, "\n", 1);
		close(LAUNCH_READY_FD);
		run->ready = true;
		run->ready_since_ms = now_ms;
		run->up_deadline_ms = NEVER;
	} else if (run->confirming) {
		s6_event_report(REPORT_RELOADED, 1, 0);
	}
	run->confirming = false;
	run->missed = 0;
	string_replace(&run->last_failure, NULL);
	run->probe_at_ms =
		clock_deadline(now_ms, record_get_number(run->launch, "watchdog.interval"));
}

static void log_failure(struct run *run, const char *state)
{
	const char *why = buffer_text(&run->probe.output);

	if (child_code(&run->probe) == CHILD_TIMED_OUT)
		why = "the probe timed out";
	else if (*why == '\0')
		why = "the probe failed";
	if (!text_equal(run->last_failure, why))
		fprintf(stderr, "%s: %s\n", state, why);
	string_replace(&run->last_failure, why);
}

static void probe_failed(struct run *run, int64_t now_ms)
{
	int64_t waited_ms = now_ms - run->probing_since_ms;
	int64_t interval_ms = record_get_number(run->launch, "watchdog.interval");

	if (awaits_readiness(run) && waited_ms > QUIET_START_MS)
		log_failure(run, "not ready yet");
	/* If the service stays silent for long after a reload, the watchdog takes over. */
	if (run->confirming && interval_ms > 0 && waited_ms > interval_ms) {
		run->confirming = false;
	} else if (awaits_readiness(run)) {
		run->probe_at_ms = now_ms + MIN(1 + waited_ms / 4, LONGEST_PAUSE_MS);
		return;
	}
	log_failure(run, "not answering");
	run->probe_at_ms = clock_deadline(now_ms, interval_ms);
	if (++run->missed >= record_get_number(run->launch, "watchdog.failures"))
		run_stop(run, ENDING_UNRESPONSIVE,
			 record_get_number(run->launch, "watchdog.timeout"));
}

/* Starts probing, because the service says that it is ready, at its start or after a reload. */
static void health_confirm(struct run *run)
{
	/* A running probe began before the service said that it is ready, so it proves nothing. */
	child_free(&run->probe);
	run->probing = false;
	run->confirming = run->ready;
	run->probe_at_ms = run->probing_since_ms = clock_now_ms();
}

/* Starts or evaluates a probe. Returns the time at which to call it again. */
static int64_t health_advance(struct run *run, int64_t now_ms)
{
	child_enforce(&run->probe, now_ms);
	if (run->probing && run->probe.pid == 0) {
		run->probing = false;
		if (child_code(&run->probe) == 0)
			probe_passed(run, now_ms);
		else
			probe_failed(run, now_ms);
		child_free(&run->probe);
	}
	if (run->probing)
		return run->probe.deadline_ms;
	if (now_ms < run->probe_at_ms)
		return run->probe_at_ms;
	if (awaits_readiness(run) && !probe_is_declared(run->launch)) {
		probe_passed(run, now_ms);
		return run->probe_at_ms;
	}
	probe_start(run);
	return run->probe.deadline_ms;
}

enum { HANDLER_WAIT_MS = 2000, HANDLER_POLL_MS = 2, PIDS_BEFORE_A_WRAP = 10000 };

/* Queues a signal for the main process. It is sent once the service is ready. */
static void reload_forward(struct run *run, int signal_number)
{
	if (signal_number <= 0 || signal_number >= 32)
		return;
	run->pending_signals |= 1U << signal_number;
	run->send_anyway_at_ms = clock_now_ms() + HANDLER_WAIT_MS;
}

/* Forwards the signal, and reports to the init when the service has answered it. */
static void reload_request(struct run *run, int signal_number)
{
	run->reload_signal = signal_number;
	run->newest_pid_at_reload = process_newest();
	run->confirming = false;
	reload_forward(run, signal_number);
}

/* Slurm's daemons reload by forking a successor. They also reload when another daemon tells them
 * to, and drop a signal that comes meanwhile. A successor that was forked before our request may
 * have read the old files, so it does not answer the request. */
static bool predates_request(const struct run *run, pid_t reader)
{
	return reader > 0 && reader <= run->newest_pid_at_reload &&
	       run->newest_pid_at_reload - reader < PIDS_BEFORE_A_WRAP;
}

/* The daemon has accepted or refused its configuration. reader is the new process that read the
 * configuration, or 0 if the daemon reloaded in place. */
static void reload_concluded(struct run *run, pid_t reader, bool accepted)
{
	if (run->reload_signal == 0) {
		s6_event_report(accepted ? REPORT_RELOADED : REPORT_REFUSED, 0, 0);
	} else if (predates_request(run, reader)) {
		reload_forward(run, run->reload_signal);
	} else {
		run->reload_signal = 0;
		if (accepted)
			health_confirm(run);
		else
			s6_event_report(REPORT_REFUSED, 1, 0);
	}
}

/* Sends the pending signals. Returns the time at which to call it again. */
static int64_t reload_advance(struct run *run, int64_t now_ms)
{
	for (int number = 1; run->ready && number < 32; number++) {
		if ((run->pending_signals & 1U << number) == 0)
			continue;
		/* Slurm's daemons report ready just before they set their handlers. */
		if (now_ms < run->send_anyway_at_ms && !process_handles(run->main, number))
			return now_ms + HANDLER_POLL_MS;
		run->pending_signals &= ~(1U << number);
		kill(run->main, number);
		if (number == run->reload_signal && !run->notifies)
			reload_concluded(run, 0, true);
	}
	return NEVER;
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
		/* During a reload, the TERM may have gone to the previous main process. */
		if (run->ending != ENDING_UNKNOWN)
			terminate(run);
	}
	if (!notice->ready)
		return;
	run->sent_ready = true;
	if (run->ready)
		reload_concluded(run, moved ? run->main : 0, true);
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
	/* The rest of the group gets the remaining grace period only if it got TERM too. */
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
		if (is_failed_successor(run, &ended))
			reload_concluded(run, ended.si_pid, false);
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

static int start(struct run *run, int lock_fd)
{
	int failure[2], ready[2] = {-1, -1};
	sigset_t all;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	run->signal_fd = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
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
