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
	bool announced; /* it has said all that it has to say before it is probed */
	bool ready;
	int64_t ready_since_ms;
	int64_t up_deadline_ms;

	enum ending ending; /* ENDING_UNKNOWN until it is stopped or ends */
	int64_t kill_at_ms;

	struct child probe;
	bool probing;
	int64_t probe_at_ms;
	int64_t probing_since_ms;
	int64_t missed;
	char *complaint;

	uint32_t unsent; /* signals, by bit */
	int64_t send_anyway_at_ms;
	int reload_signal; /* 0 unless the init awaits an answer */
	pid_t newest_at_reload;
	bool confirming; /* it has reloaded, and the probe has yet to agree */
};

/* Returns when the service is gone, with `ending` and `status` set. */
void run_service(struct run *run, const struct buffer *launch, int lock_fd);
void run_stop(struct run *run, enum ending why, int64_t grace_ms);
