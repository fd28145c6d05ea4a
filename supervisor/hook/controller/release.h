/* Slurm's releases, by the protocol number that each writes into its state files. */
#pragma once

#include "lib/base/buffer.h"

/* The number for a version such as "24.11.5", or 0. */
int release_protocol(const char *version);
/* Such as "24.11". The caller frees it. */
char *release_name(int protocol);
/* How many releases back this one can take state from. */
int release_reach(int protocol);
/* The number in a state directory's files, or 0 if it has none. */
int release_of_state(const char *directory);
/* The installed slurmctld's version, which the caller frees, or NULL. */
char *release_installed(void);
