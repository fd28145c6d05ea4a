/* Asking a rehearsal's slurmctld whether jobs could start. Never use it on the live controller. */
#pragma once

#include "hook/slurm/client/jobs.h"

/* Adds the options of sbatch that ask for what a pending job has asked for. Where squeue leaves a
 * doubt, they ask for less. */
void job_probe_describe(const struct job *job, struct list *options);
/* Whether a job with these options would be accepted, and could start once the nodes are free. If
 * not, `why` has Slurm's words. With `submits`, a job that passes the test is also really
 * submitted, and cancelled. */
bool job_probe_could_start(const char *conf_path, const struct list *options, bool submits,
			   struct buffer *why);
/* Adds the numbers of the running jobs that such a job would preempt if it were submitted now. */
void job_probe_preemptees(const char *conf_path, const struct list *options, struct list *numbers);
