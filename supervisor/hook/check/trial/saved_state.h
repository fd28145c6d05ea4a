/* A private copy of slurmctld's saved state. Each int function returns 0, or -1 with errno set. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* Whether slurmctld has ever saved this file, such as "job_state". */
bool saved_state_has(const struct conf *conf, const char *name);
/* Waits, for a few seconds at most, until all that slurmctld has done so far is saved. */
void saved_state_await_fresh(const struct conf *conf);
/* Copies the files to a new directory. The jobs' scripts are only linked to. */
int saved_state_copy(const struct conf *conf, const char *directory);
/* Gives one daemon's directory the files of such a copy. slurmctld replaces a state file and never
 * changes one, so several daemons can share them. */
int saved_state_link(const char *copy, const char *directory);
/* Removes the links to the live jobs' scripts, which a daemon needs only to start. After that it
 * can store a job of its own. */
void saved_state_detach_jobs(const char *directory);
