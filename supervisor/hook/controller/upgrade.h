/* What has to happen to the state before slurmctld starts on it. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* Carries the state over after a forced change of StateSaveLocation or ClusterName, starts clean or
 * on a backup if asked to, backs up before another release starts, and repairs damaged files.
 * Returns 0, or the exit code: LAUNCH_EXIT_PERMANENT if slurmctld must not start. */
int upgrade_prepare(const struct conf *conf, struct buffer *error);

/* The protocol number that a release such as "24.11.5" writes into its state files, or 0. */
int release_protocol(const char *version);
/* Such as "24.11". The caller frees it. */
char *release_name(int protocol);
/* How many releases back this one can take state from. */
int release_reach(int protocol);
/* That of the installed slurmctld, or -1. */
int release_of_installed(void);
/* The number in a state directory's files, or 0 if it has none. */
int release_of_state(const char *directory);
