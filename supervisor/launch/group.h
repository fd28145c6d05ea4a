/* A service is one process group. These functions keep two runs of a service from overlapping. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Waits for the previous launcher to exit, then ends whatever it left running, with grace_ms
 * between TERM and KILL. Returns the lock, which the caller holds until it exits. */
int group_take_over(int64_t grace_ms);
/* Call first in the child. Starts a new process group and writes its id to LAUNCH_GROUP. */
void group_create(void);
bool group_is_empty(pid_t group);
/* Clears LAUNCH_GROUP, once the group is empty or is meant to keep running. */
void group_release(void);
