/* How far a Slurm daemon has got with a reload, for its watchdog's commands. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The main process of the service that is being probed, or 0. */
pid_t reloading_main_pid(void);
/* Whether the daemon has started the process that is to replace it. */
bool reloading_has_successor(pid_t daemon);
/* Whether the service that is being probed was told to reload some seconds ago, and has not begun.
 * It may answer all the same: Slurm 24.11 waits for every client to leave, however long one is
 * silent. */
bool reloading_has_stalled(void);

#define RELOADING_STALLED "it has not begun its reload"
