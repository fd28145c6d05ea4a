/* What keeps two slurmctlds from being in control at once, besides the lock itself. */
#pragma once

#include "hook/controller/lock/situation.h"

/* Kills slurmctld, so that it saves nothing over the state of the one that has taken over. */
void guard_kill(pid_t pid, const char *why);
/* Does that after this time unless it is called again, also if the caller hangs on the volume
 * meanwhile. A pid of 0 calls it off. */
void guard_kill_later(pid_t pid, int64_t delay_ms);

/* Whether Slurm's heartbeat file is there, without which no backup can take over. */
bool guard_has_heartbeat(const struct situation *situation);
/* A backup slurmctld takes over by itself when that file is old. This renews the file if the
 * holder's slurmctld does not, because it is restarting or loading. */
void guard_keep_heartbeat(const struct situation *situation, int64_t passed_ms);
