/* Putting a backup in the place of slurmctld's state. */
#pragma once

#include "lib/base/buffer.h"

/* Before slurmctld starts: carries out `slurm-init restore` or SLURM_INIT_RESTORE. Returns as
 * upgrade_prepare() does. */
int restore_if_asked(const char *state, struct buffer *error);
