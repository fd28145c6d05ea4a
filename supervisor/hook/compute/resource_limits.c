/* The CPUs and memory that this container may use. */
#include "hook/compute/resource_limits.h"

#include <inttypes.h>
#include <string.h>

#include "hook/common/cgroup_mounts.h"
#include "hook/compute/resource_limits_cpus.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define UNLIMITED INT64_MAX

struct resource_limits {
	int64_t cpus;
	int64_t memory_mib;
};

/* A word of a file. "max", -1 and a missing file all mean that there is no limit. */
static int64_t read_limit(const char *directory, const char *name, size_t index)
{
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_FREE char *line = file_read_line(path);
	AUTO_LIST struct list words = {0};
	int64_t limit;

	list_split(&words, line != NULL ? line : "", " ");
	return index < words.count && text_number(words.items[index], &limit) ? limit : UNLIMITED;
}

/* Rounds down, so that no job is promised more than there is, but never to nothing. */
static void tighten(int64_t *allowed, int64_t limit, int64_t unit)
{
	if (limit != UNLIMITED && unit != UNLIMITED && unit > 0)
		*allowed = MIN(*allowed, MAX(limit / unit, 1));
}

/* A cgroup has the files of one version only. */
static void read_cgroup(const char *directory, struct resource_limits *resource_limits)
{
	tighten(&resource_limits->cpus, read_limit(directory, "cpu.max", 0),
		read_limit(directory, "cpu.max", 1));
	tighten(&resource_limits->cpus, read_limit(directory, "cpu.cfs_quota_us", 0),
		read_limit(directory, "cpu.cfs_period_us", 0));
	tighten(&resource_limits->memory_mib, read_limit(directory, "memory.max", 0), 1 << 20);
	tighten(&resource_limits->memory_mib, read_limit(directory, "memory.limit_in_bytes", 0),
		1 << 20);
}

static void read_ancestors(const struct cgroup_mounts *mounts, const struct cgroup_mount *mount,
			   struct resource_limits *resource_limits)
{
	AUTO_FREE char *directory = cgroup_mounts_locate(mounts, mount, "self");

	while (directory != NULL && cgroup_mounts_within(directory, mount->point)) {
		char *slash = strrchr(directory, '/');

		read_cgroup(directory, resource_limits);
		if (slash == NULL)
			return;
		*slash = '\0';
	}
}

/* The first line is "MemTotal: N kB". */
static int64_t host_memory_mib(const char *root)
{
	AUTO_FREE char *proc = string_format("%s/proc", root);

	return read_limit(proc, "meminfo", 1) >> 10;
}

void resource_limits_describe_at(const char *root, struct buffer *attributes)
{
	AUTO_CGROUP_MOUNTS struct cgroup_mounts mounts = {0};
	struct resource_limits resource_limits = {UNLIMITED, UNLIMITED};

	cgroup_mounts_read(&mounts, root);
	for (size_t i = 0; i < mounts.count; i++)
		read_ancestors(&mounts, &mounts.items[i], &resource_limits);
	resource_limits_cpus_describe(root, resource_limits.cpus, attributes);
	if (resource_limits.memory_mib < host_memory_mib(root))
		buffer_printf(attributes, " RealMemory=%" PRId64, resource_limits.memory_mib);
}

void resource_limits_describe(struct buffer *attributes)
{
	resource_limits_describe_at("", attributes);
}
