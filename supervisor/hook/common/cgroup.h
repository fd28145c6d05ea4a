/* Finding this container's cgroup, OWN, and preparing it for slurmd. Nothing above OWN is written.
 *
 *   OWN/slurm-init.leaf                    the init and all that it starts
 *   OWN/system.slice/NODE_slurmstepd.scope slurmd and the jobs
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Adds the directories of this process's cgroup and of those above it, as far as they are mounted,
 * in both versions of cgroups. root is "", or a test's directory. */
void cgroup_list_ancestors(const char *root, struct list *directories);

/* Zero-initialise it. */
struct cgroup {
	char *directory;
	struct list controllers; /* those that the host has given it */
};

#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))

/* Finds the container's version 2 cgroup below the mount point, and changes nothing. Fails unless
 * the container is alone in it and may write to it. root is "", or a test's directory. */
int cgroup_find(struct cgroup *cgroup, const char *root, const char *point, struct buffer *error);
/* Moves the container's processes to the leaf, enables the controllers, and makes the scope
 * of each of these node names. It may be called again while jobs run. */
int cgroup_delegate(const struct cgroup *cgroup, const struct list *nodes, struct buffer *error);
/* Whether the kernel lets this process load a BPF program that filters devices. */
bool cgroup_can_filter_devices(void);
void cgroup_free(struct cgroup *cgroup);
