/* This container's own cgroup, and making it fit for slurmd. Nothing above it is ever written.
 *
 *   OWN/slurm-init.leaf                    the init and all that it starts
 *   OWN/system.slice/NODE_slurmstepd.scope slurmd and the jobs
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Zero-initialise it. */
struct cgroup {
	char *directory;
	struct list controllers; /* those that the host has given it */
};

#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))

/* Finds a version 2 cgroup at that mount point that this container alone is in and may write to,
 * and changes nothing. Otherwise `lack` says what is missing. root is "", or a test's tree. */
int cgroup_find(struct cgroup *cgroup, const char *root, const char *point, struct buffer *lack);
/* Moves the container's processes to the leaf, passes the controllers down, and makes the scope
 * of each of these node names. It may be called again while jobs run. */
int cgroup_delegate(const struct cgroup *cgroup, const struct list *nodes, struct buffer *error);
/* Whether the kernel takes a program that filters devices from this process. */
bool cgroup_can_filter_devices(void);
void cgroup_free(struct cgroup *cgroup);
