/* Where the cgroup trees are mounted, and where a process is in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct cgroup_mount {
	char *point;
	char *top;     /* the cgroup that is seen at that point */
	char *options; /* which name a version 1 tree's controllers */
	bool unified;  /* version 2 */
};

/* Zero-initialise it. */
struct cgroup_mounts {
	const char *root; /* put in front of every path: "", or a test's tree; not owned */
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
