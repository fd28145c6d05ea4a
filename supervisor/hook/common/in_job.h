/* Helpers for our programs that Slurm runs for a job: the prolog runners and maintenance jobs. */
#pragma once

/* Slurm runs these programs with no PATH. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Sends this process's output to the container's log, under that daemon's name. */
void in_job_join_log(const char *daemon);
/* Drains a node, or says on stderr why it cannot. */
void in_job_drain(const char *node, const char *reason);
