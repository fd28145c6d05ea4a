/* A slurmctld that was killed starts on its last saved state. It may then launch a job that already
 * runs, or use a job id again. The node refuses that launch, and Slurm drains the node with the
 * reason "Duplicate jobid", although nothing is wrong with it. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Call it just before slurmctld starts, other than by a reconfigure. */
void duplicate_jobid_note_start(void);
/* Puts such nodes back into service, in the first minutes after that start. */
void duplicate_jobid_undrain(const struct node_infos *infos);
