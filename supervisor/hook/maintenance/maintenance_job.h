/* The batch job that runs a window's command: writing its script, and running it on the node. */
#pragma once

#include "hook/maintenance/windows.h"

/* The job's exit codes. The command's own exit code is in the node's log and its drain reason. */
enum { MAINTENANCE_JOB_FAILED = 70, MAINTENANCE_JOB_DENIED = 77 };

/* The batch script, which the caller frees. It carries the operator's text encoded, so that
 * neither a shell nor sbatch reads any of it. */
char *maintenance_job_script(const struct window *window, const char *node);
/* Decodes such a script into a record of window, node, user, command and script. */
bool maintenance_job_unpack(const char *script, struct buffer *record);
/* On the node: runs the command that this batch script carries. Returns the job's exit code. */
int maintenance_job_run(const char *path);
