/* Probing a run: until it is ready, after a reload, and as its watchdog. */
#include "launch/health.h"

#include <stdio.h>
#include <unistd.h>

#include "launch/probe.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/protocol/s6.h"

enum { LONGEST_PAUSE_MS = 1000, QUIET_START_MS = 1000 };

static bool awaits_readiness(const struct run *run)
{
	return !run->ready || run->confirming;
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

void health_confirm(struct run *run)
{
	/* A running probe began before the service said that it is ready, so it proves nothing. */
	child_free(&run->probe);
	run->probing = false;
	run->confirming = run->ready;
	run->probe_at_ms = run->probing_since_ms = clock_now_ms();
}

int64_t health_advance(struct run *run, int64_t now_ms)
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
	probe_start(&run->probe, run->launch,
		    awaits_readiness(run) ? PROBE_READINESS : PROBE_WATCHDOG);
	run->probing = true;
	return run->probe.deadline_ms;
}
