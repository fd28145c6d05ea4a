/* For our programs that Slurm runs with a job: the runners, and a maintenance job. */
#pragma once

/* Slurm gives them none. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Sends this process's output to the container's log, under that daemon's name. */
void in_job_join_log(const char *daemon);
/* A failure is told on stderr. */
void in_job_drain(const char *node, const char *reason);
