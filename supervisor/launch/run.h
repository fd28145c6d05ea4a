/* One run of a service, from the fork to the last process of its group. */
#pragma once

#include "lib/base/child.h"
#include "lib/protocol/launch.h"

struct run {
	const struct buffer *launch;
	bool oneshot;
	bool notifies;
	pid_t group;
	pid_t main; /* 0 once it has ended */
	int status;

	int signal_fd, notify_fd, ready_fd, exec_fd;
	bool sent_ready; /* READY=1 has arrived */
	bool ready;
	int64_t ready_since_ms;
	int64_t up_deadline_ms;

	enum ending ending; /* ENDING_UNKNOWN until the service is stopped or ends */
	int64_t kill_at_ms;
	int64_t repeat_term_at_ms;

	struct child probe;
	bool probing;
	int64_t probe_at_ms;
	int64_t probing_since_ms;
	int64_t missed;	    /* watchdog probes that have failed in a row */
	int64_t asked_ms;   /* when the first of the unanswered probes began, or 0 */
	bool mute;	    /* LAUNCH_TROUBLE says so */
	bool judging;	    /* the probe that runs is the watchdog's `confirm` */
	char *last_failure; /* kept so that the same message is logged only once */

	uint32_t pending_signals; /* bit N is signal N */
	int64_t send_anyway_at_ms;
	int reload_signal;	 /* 0 unless the init awaits an answer */
	int64_t reload_asked_ms; /* when that reload was asked for */
	pid_t newest_pid_at_reload;
	bool confirming; /* the service has reloaded, and no probe has passed since */
};

/* Returns when the service is gone, with `ending` and `status` set. */
void run_service(struct run *run, const struct buffer *launch, int lock_fd);
void run_stop(struct run *run, enum ending why, int64_t grace_ms);
