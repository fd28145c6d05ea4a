/* A service is one process group. These functions keep two runs of a service from overlapping. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

/* Waits for the previous launcher to exit, then ends whatever it left running, with timeoutDown
 * between TERM and KILL. Returns the lock, which the caller holds until it exits. */
int group_take_over(const struct buffer *launch);
/* Call first in the child. Starts a new process group and writes its id to LAUNCH_GROUP. */
void group_create(void);
bool group_is_empty(pid_t group);
/* Clears LAUNCH_GROUP, once the group is empty or is meant to keep running. */
void group_release(void);
