/* What has to happen to the state before slurmctld starts on it. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* Carries the state over after a forced change of StateSaveLocation or ClusterName,
 * starts clean if asked to, and backs up before another release
 * starts. Returns 0, or the exit code: LAUNCH_EXIT_PERMANENT if slurmctld must not start. */
int upgrade_prepare(const struct conf *conf, struct buffer *error);
