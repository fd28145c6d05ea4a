/* Running the scripts that have come to a configless container in its slurm.conf. */
#pragma once

#include "lib/base/fileset.h"
#include "lib/base/list.h"

/* Adds a runner's scripts, if this container is configless. */
void program_runner_find_fetched(const char *runner, struct fileset *scripts);
/* Adds the command that runs one of them from memory. The caller closes the descriptor that is
 * returned once the command has started. It is -1, with errno set, on failure. */
int program_runner_command(const struct file *script, struct list *argv);
