/* A reconfigure or a kill can lose a batch job's launch, and the job then counts as running with no
 * process. Slurm requeues it when the node next registers, but may take half an hour to ask. */
#pragma once

#include <sys/types.h>

/* If this node has such a job, makes slurmd register now. Slurm decides what becomes of the job. */
void lost_job_report(pid_t slurmd);
