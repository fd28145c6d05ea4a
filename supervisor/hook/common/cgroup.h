/* Finding this container's cgroup, OWN, and preparing it for slurmd. Nothing above OWN is written.
 *
 *   OWN/slurm-init.leaf                    the init and all that it starts
 *   OWN/system.slice/NODE_slurmstepd.scope slurmd and the jobs
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

struct cgroup_mount {
	char *point;
	char *top;     /* the cgroup that appears at the mount point */
	char *options; /* in version 1, these name the controllers */
	bool unified;  /* version 2 */
};

/* Zero-initialise it. */
struct cgroup_mounts {
	const char *root; /* prefix of every path: "", or a test's directory; not owned */
	struct cgroup_mount *items;
	size_t count;
};

#define AUTO_CGROUP_MOUNTS __attribute__((cleanup(cgroup_mounts_free)))

void cgroup_mounts_read(struct cgroup_mounts *mounts, const char *root);
/* The directory of the cgroup of a process, "self" or a pid, which the caller frees. NULL if that
 * cgroup is not below the mount. */
char *cgroup_mounts_locate(const struct cgroup_mounts *mounts, const struct cgroup_mount *mount,
			   const char *process);
/* Whether a path is that directory or below it. */
bool cgroup_mounts_within(const char *path, const char *directory);
void cgroup_mounts_free(struct cgroup_mounts *mounts);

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
