/* A slurmctld that was killed starts on its last save, and launches jobs that already run, or gives
 * their ids out again. The node refuses those, and Slurm drains it for good though nothing ails it.
 */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Just before slurmctld starts, other than by a reconfigure. */
void rewind_note_start(void);
/* Puts such nodes back into service, in the first minutes after that start. */
void rewind_mend(const struct shown *shown);
