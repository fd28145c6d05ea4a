/* How much memory is left in this container, and which job is furthest over what it asked for.
 * `root` is "", or a test's directory. */
#pragma once

#include <stdint.h>

#include "lib/base/list.h"

struct memory_left {
	int64_t capacity_kb, left_kb;
	bool is_hosts; /* the container has no limit, so these are the host's figures */
};

/* The cgroup whose processes the kernel would all kill together, or NULL. The caller frees it. */
char *job_memory_find_group(const char *root);
/* File cache counts as left, since the kernel reclaims it first. */
struct memory_left job_memory_left(const char *root, const char *cgroup);

/* A job, or a user's process that is in no job. Zero-initialise it. */
struct memory_user {
	char *job; /* its number, or NULL */
	int64_t used_kb, share_kb;
	struct list pids; /* without its slurmstepds */
};

#define AUTO_MEMORY_USER __attribute__((cleanup(job_memory_free)))

/* A job's share is what it asked for. Jobs that asked for nothing, or for all, divide the rest, and
 * a process outside a job has none. Leaves out what uses less than `least_kb`. Returns false if
 * nothing is left. */
bool job_memory_find_worst(const char *root, int64_t capacity_kb, int64_t least_kb,
			   struct memory_user *worst);
void job_memory_free(struct memory_user *user);
