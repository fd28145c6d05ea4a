/* Probing whether a run answers. The only user of libmunge. */
#include "launch/health.h"

#include <munge.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launch/program.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"
#include "lib/protocol/s6.h"

/* How many of the watchdog's restarts in a row have not helped for long. */
#define STRIKES_FILE "strikes"

enum {
	LONGEST_PAUSE_MS = 1000,
	QUIET_START_MS = 1000,
	MUTE_AFTER_MS = 5000,
	LEAST_CONFIRM_MS = 10000,
	CURED_AFTER_MS = 600000,
	MOST_STRIKES = 8,
};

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

static bool awaits_readiness(const struct run *run)
{
	return !run->ready || run->confirming;
}

static int probe(const struct run *run, struct buffer *error)
{
	const struct buffer *launch = run->launch;
	bool for_readiness = awaits_readiness(run);
	const char *munge = record_get(launch, "ready.munge");
	int64_t port = record_get_number(launch, "ready.tcp");
	int64_t reloading_s = (clock_now_ms() - run->reload_asked_ms) / 1000;
	AUTO_LIST struct list argv = {0};

	if (!for_readiness)
		record_get_list(launch, run->judging ? "watchdog.confirm" : "watchdog.exec", &argv);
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
	setenv(LAUNCH_MAIN_PID, string_format("%d", run->main), 1);
	if (run->reload_signal != 0)
		setenv(LAUNCH_RELOADING, string_format("%jd", (intmax_t)reloading_s), 1);
	program_exec(argv.items);
}

static bool probe_is_declared(const struct buffer *launch)
{
	return record_get(launch, "ready.munge") != NULL ||
	       record_get(launch, "ready.exec") != NULL ||
	       record_get_number(launch, "ready.tcp") != 0;
}

/* The child exits 0 if the service answered, and otherwise says why not. */
static void probe_start(struct run *run)
{
	int64_t timeout_ms = record_get_number(run->launch, "watchdog.timeout");
	struct buffer error = {0};
	int result;

	run->probing = true;
	if (run->ready && run->asked_ms == 0)
		run->asked_ms = clock_now_ms();
	if (!child_fork(&run->probe, run->judging && timeout_ms > 0
					     ? MAX(timeout_ms, LEAST_CONFIRM_MS)
					     : timeout_ms))
		return;
	result = probe(run, &error);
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
	if (run->mute) {
		unlink(LAUNCH_TROUBLE);
		fputs("it answers again\n", stderr);
	}
	if (now_ms > run->ready_since_ms + CURED_AFTER_MS)
		unlink(STRIKES_FILE);
	run->confirming = run->mute = false;
	run->missed = run->asked_ms = 0;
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

static int64_t count_strikes(void)
{
	AUTO_FREE char *line = file_read_line(STRIKES_FILE);
	int64_t strikes;

	return text_number(line, &strikes) ? MIN(strikes, MOST_STRIKES) : 0;
}

static void restart(struct run *run)
{
	AUTO_FREE char *line = string_format("%jd\n", (intmax_t)count_strikes() + 1);

	file_write_text(STRIKES_FILE, line, 0644);
	run_stop(run, ENDING_UNRESPONSIVE, record_get_number(run->launch, "watchdog.timeout"));
}

/* A service that is spared is judged again after as many failures. */
static void confirm_ended(struct run *run)
{
	run->judging = false;
	run->missed = 0;
	if (child_code(&run->probe) == 0)
		restart(run);
	else
		log_failure(run, "not restarted");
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
	/* Each restart that has not helped doubles the wait for the next. */
	if (++run->missed >> count_strikes() < record_get_number(run->launch, "watchdog.failures"))
		return;
	run->judging = record_get(run->launch, "watchdog.confirm") != NULL;
	if (run->judging)
		run->probe_at_ms = now_ms;
	else
		restart(run);
}

void health_confirm(struct run *run)
{
	/* A running probe began before the service said that it is ready, so it proves nothing. */
	child_free(&run->probe);
	run->probing = run->judging = false;
	run->confirming = run->ready;
	run->probe_at_ms = run->probing_since_ms = clock_now_ms();
}

static int64_t advance_probe(struct run *run, int64_t now_ms)
{
	child_enforce(&run->probe, now_ms);
	if (run->probing && run->probe.pid == 0) {
		run->probing = false;
		if (run->judging)
			confirm_ended(run);
		else if (child_code(&run->probe) == 0)
			probe_passed(run, now_ms);
		else
			probe_failed(run, now_ms);
		child_free(&run->probe);
	}
	if (run->probing)
		return run->probe.deadline_ms;
	if (now_ms < run->probe_at_ms || run->ending != ENDING_UNKNOWN)
		return run->probe_at_ms;
	if (awaits_readiness(run) && !probe_is_declared(run->launch)) {
		probe_passed(run, now_ms);
		return run->probe_at_ms;
	}
	probe_start(run);
	return run->probe.deadline_ms;
}

int64_t health_advance(struct run *run, int64_t now_ms)
{
	int64_t due_ms = advance_probe(run, now_ms);

	if (run->asked_ms == 0 || run->mute ||
	    record_get_number(run->launch, "watchdog.interval") == 0)
		return due_ms;
	if (now_ms < run->asked_ms + MUTE_AFTER_MS)
		return MIN(due_ms, run->asked_ms + MUTE_AFTER_MS);
	run->mute = true;
	file_write_text(LAUNCH_TROUBLE, "it does not answer\n", 0644);
	return due_ms;
}
