/* slurmctld starts only when the service slurm-lock lets it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/fileset.h"

/* What the slurmctld that runs, or last ran, was let start as. */
struct permission {
	bool in_control;	 /* it may write the state; else it is only to stand by */
	char files[DIGEST_SIZE]; /* the config and the keys that it has started on */
};

/* For the process that is to become slurmctld. With no such service it returns at once. */
struct permission permission_await(void);

/* For the service. Whether this process is waiting in permission_await(). */
bool permission_is_asked_by(pid_t pid);
bool permission_is_asked(void);
struct permission permission_read(void);
void permission_write(const struct permission *permission);
/* Lets the waiting process go on. */
void permission_grant(const struct permission *permission);
