/* A window's command on its way to a node, and being run there. */
#pragma once

#include "hook/maintenance/windows.h"

/* The job's exit codes. The command's own is in the node's log and its drain reason. */
enum { ERRAND_FAILED = 70, ERRAND_DENIED = 77 };

/* The batch script, which the caller frees. It carries the operator's text encoded, so that
 * neither a shell nor sbatch reads any of it. */
char *errand_script(const struct window *window, const char *node);
/* Takes the record of window, node, user, command and script out of such a script. */
bool errand_unpack(const char *script, struct buffer *record);
/* On the node: does what the batch script at this path carries. Returns the job's exit code. */
int errand_run(const char *path);
