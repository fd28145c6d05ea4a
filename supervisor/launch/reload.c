/* Passing signals on to a run, and learning how a reload went. */
#include "launch/reload.h"

#include "launch/health.h"
#include "lib/base/clock.h"
#include "lib/base/process.h"
#include "lib/protocol/s6.h"

enum { HANDLER_WAIT_MS = 2000, HANDLER_POLL_MS = 2, PIDS_BEFORE_A_WRAP = 10000 };

void reload_forward(struct run *run, int signal_number)
{
	if (signal_number <= 0 || signal_number >= 32)
		return;
	run->pending_signals |= 1U << signal_number;
	run->send_anyway_at_ms = clock_now_ms() + HANDLER_WAIT_MS;
}

void reload_request(struct run *run, int signal_number)
{
	if (run->reload_signal == 0)
		run->reload_asked_ms = clock_now_ms();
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

void reload_concluded(struct run *run, pid_t reader, int exit_code)
{
	if (run->reload_signal == 0) {
		s6_event_report(exit_code == 0 ? REPORT_RELOADED : REPORT_REFUSED, 0, exit_code);
	} else if (predates_request(run, reader)) {
		run->reload_asked_ms = clock_now_ms();
		reload_forward(run, run->reload_signal);
	} else {
		run->reload_signal = 0;
		if (exit_code == 0)
			health_confirm(run);
		else
			s6_event_report(REPORT_REFUSED, 1, exit_code);
	}
}

int64_t reload_advance(struct run *run, int64_t now_ms)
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
			reload_concluded(run, 0, 0);
	}
	return NEVER;
}
