/* A service is one process group. These keep two runs of it from ever overlapping. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Waits for the previous launcher to go, then ends whatever it left running, with grace_ms
 * between TERM and KILL. Returns the lock, which the caller holds until it exits. */
int group_take_over(int64_t grace_ms);
/* In the child, before it does anything else: leads a new group and leaves word of it. */
void group_found(void);
bool group_is_empty(pid_t group);
/* Withdraws that word, once the group is empty or is meant to live on. */
void group_release(void);
