/* What the service slurm-lock tells the rest of its container: whether this container is the one
 * that may write to the state volume. docs/development/lock.md describes the lock. */
#pragma once

#include "lib/base/record.h"

#define LOCK_SERVICE "slurm-lock"
/* It is in /run because sidecars share that. */
#define LOCK_DIRECTORY "/run/slurm-lock"
/* A FIFO that the service holds open. A byte has it look again at once. */
#define LOCK_WAKE LOCK_DIRECTORY "/wake"
/* A record: the `mode`, and the keys below. It counts only while the service runs. */
#define LOCK_MODE_FILE LOCK_DIRECTORY "/mode"
/* If this container holds the lock and is one of several controllers: its own address. */
#define LOCK_OWN_ADDRESS "address"
/* Set while that slurmctld has yet to take control. */
#define LOCK_LOADING "loading"
/* On the volume. The lock of a role is a file with the role's name. */
#define LOCK_VOLUME_DIRECTORY "locks"

enum lock_mode {
	LOCK_STARTING,	  /* the service has yet to try the lock */
	LOCK_STANDBY,	  /* another container has the lock, or this one may not take it */
	LOCK_TAKING_OVER, /* it has the lock, but not yet the config that was last stored */
	LOCK_HOLDER,
};

/* Adds the service's record. Returns false if the service does not run. */
bool lock_read_mode(struct buffer *record);
/* If the service does not run, this goes by whether anyone has the role's lock. */
enum lock_mode lock_mode(const char *role);
/* Whether a process has the lock on this file. It may block on a network file system. */
bool lock_is_held(const char *path);
