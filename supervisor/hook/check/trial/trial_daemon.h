/* A slurmctld in the sandbox. It starts as the successor in a reconfigure does, so "started" means
 * what it means there. */
#pragma once

#include "hook/check/trial/trial_config.h"
#include "lib/base/child.h"

enum trial_outcome { TRIAL_STARTED, TRIAL_FAILED, TRIAL_INCONCLUSIVE };

struct trial_daemon {
	char *directory;
	char *client_conf; /* the conf_path with which to query it */
	struct child child;
	int ready_fd, log_fd;
	enum trial_outcome outcome;
	bool timed_out;
	struct buffer log; /* what it printed while it started; if inconclusive, why */
};

#define TRIAL_DAEMON_NONE ((struct trial_daemon){.child = CHILD_NONE, .ready_fd = -1, .log_fd = -1})
#define AUTO_TRIAL_DAEMON __attribute__((cleanup(trial_daemon_stop)))

/* Starts it in a new directory of the scratch space, and returns at once. `state`, unless NULL, is
 * a directory made by saved_state_copy(). */
void trial_daemon_start(struct trial_daemon *daemon, const struct review *review,
			const struct config *config, unsigned options, const char *state);
/* Waits until it has started or failed, and fills in `outcome` and `log`. */
enum trial_outcome trial_daemon_await(struct trial_daemon *daemon);
/* Some threads begin their work only after the start, and may crash then. Each of these changes
 * `outcome` if that has happened. The first one waits for them, by stopping the daemon. */
enum trial_outcome trial_daemon_await_clean_stop(struct trial_daemon *daemon);
enum trial_outcome trial_daemon_check_alive(struct trial_daemon *daemon);
/* Kills it, and removes its directory. */
void trial_daemon_stop(struct trial_daemon *daemon);

/* From now on, the Slurm clients that this process runs reach only trial daemons, and pass for this
 * user there. */
void trial_daemon_redirect_clients(int64_t uid, int64_t gid);
void trial_daemon_restore_clients(void);
