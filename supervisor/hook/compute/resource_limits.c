/* A container's limits as the attributes of a NodeName line.
 *
 * slurmd sees the whole host, and assumes that a node with N CPUs has the host's first N. A job
 * that it binds to a CPU outside the container's cpuset would run unbound, and a GPU that is near
 * none of those N gets no job. So a container with a cpuset, or with GPUs and a quota, declares all
 * of the host's CPUs, and reserves those that it may not use. */
#include "hook/compute/resource_limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/cgroup.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define UNLIMITED INT64_MAX

enum { CPU_LIMIT = 8192 };

struct cpu {
	long socket, core; /* each is identified by the number of its lowest CPU */
	long number;
	bool usable;
	size_t turn; /* how many usable cores of its socket come before its own */
};

struct host {
	struct cpu *cpus; /* in Slurm's order */
	size_t count;
};

/* Reads "0-3,8". */
static void read_set(const char *text, bool set[CPU_LIMIT])
{
	AUTO_LIST struct list ranges = list_of(text, ", \t");

	for (size_t i = 0; i < ranges.count; i++) {
		char *end;
		unsigned long first = strtoul(ranges.items[i], &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

		for (; first <= last && first < CPU_LIMIT; first++)
			set[first] = true;
	}
}

/* A process's CPU affinity always lies within its cpuset, in both versions of cgroups. */
static void read_affinity(const char *root, bool set[CPU_LIMIT])
{
	static const char key[] = "Cpus_allowed_list:";
	AUTO_FREE char *path = string_format("%s/proc/self/status", root);
	AUTO_BUFFER struct buffer status = {0};

	file_read(path, &status);
	for (char *rest = status.data, *line; (line = text_next_line(&rest)) != NULL;)
		if (text_starts(line, key))
			read_set(line + strlen(key), set);
}

static long lowest_sibling(const char *root, long number, const char *kind)
{
	AUTO_FREE char *path = string_format(
		"%s/sys/devices/system/cpu/cpu%ld/topology/%s_siblings_list", root, number, kind);
	AUTO_FREE char *siblings = file_read_line(path);

	return siblings != NULL ? strtol(siblings, NULL, 10) : number;
}

static int compare_cpus(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	if (a->socket != b->socket)
		return (int)(a->socket - b->socket);
	return (int)(a->core != b->core ? a->core - b->core : a->number - b->number);
}

static void read_host(const char *root, struct host *host)
{
	AUTO_FREE char *path = string_format("%s/sys/devices/system/cpu/online", root);
	AUTO_FREE char *text = file_read_line(path);
	bool online[CPU_LIMIT] = {0}, allowed[CPU_LIMIT] = {0};

	read_set(text != NULL ? text : "", online);
	read_affinity(root, allowed);
	for (long number = 0; number < CPU_LIMIT; number++)
		if (online[number])
			*ARRAY_PUSH(host->cpus, host->count) = (struct cpu){
				.socket = lowest_sibling(root, number, "core"),
				.core = lowest_sibling(root, number, "thread"),
				.number = number,
				.usable = allowed[number],
			};
	if (host->count > 0)
		qsort(host->cpus, host->count, sizeof(*host->cpus), compare_cpus);
}

static bool splits_a_core(const struct host *host)
{
	for (size_t i = 1; i < host->count; i++)
		if (host->cpus[i].core == host->cpus[i - 1].core &&
		    host->cpus[i].usable != host->cpus[i - 1].usable)
			return true;
	return false;
}

static void keep_first(struct host *host, int64_t quota)
{
	for (size_t i = 0; i < host->count; i++)
		host->cpus[i].usable = host->cpus[i].usable && quota-- > 0;
}

/* Returns the most usable threads that a core has. */
static int64_t number_turns(struct host *host)
{
	const struct cpu *last = NULL;
	int64_t threads = 0, most = 1;

	for (struct cpu *cpu = host->cpus; cpu < host->cpus + host->count; cpu++) {
		if (!cpu->usable)
			continue;
		if (last != NULL && last->socket == cpu->socket)
			cpu->turn = last->turn + (last->core != cpu->core);
		threads = last != NULL && last->core == cpu->core ? threads + 1 : 1;
		most = MAX(most, threads);
		last = cpu;
	}
	return most;
}

/* Keeps whole cores, from each socket in turn, so that every GPU has some that are near it. */
static void keep_spread(struct host *host, int64_t quota)
{
	int64_t threads = number_turns(host);

	quota -= quota > threads ? quota % threads : 0;
	for (size_t turn = 0; turn < host->count; turn++)
		for (struct cpu *cpu = host->cpus; cpu < host->cpus + host->count; cpu++)
			if (cpu->usable && cpu->turn == turn)
				cpu->usable = quota-- > 0;
}

static void reserve_unusable(const struct host *host, struct buffer *attributes)
{
	const char *separator = " CpuSpecList=";

	/* Slurm reserves only whole cores. With just CPUs=N, it treats each thread as a core. */
	if (splits_a_core(host))
		buffer_printf(attributes, " CPUs=%zu", host->count);
	for (size_t i = 0; i < host->count; i++) {
		size_t first = i;

		if (host->cpus[i].usable)
			continue;
		while (i + 1 < host->count && !host->cpus[i + 1].usable)
			i++;
		buffer_printf(attributes, "%s%zu", separator, first);
		if (i > first)
			buffer_printf(attributes, "-%zu", i);
		separator = ",";
	}
}

/* Adds the attributes for at most `quota` of the CPUs that this process may run on. */
static void describe_cpus(const char *root, int64_t quota, bool has_gpus, struct buffer *attributes)
{
	struct host host = {0};
	size_t usable = 0;

	read_host(root, &host);
	for (size_t i = 0; i < host.count; i++)
		usable += host.cpus[i].usable;
	if (has_gpus && quota < (int64_t)usable) {
		keep_spread(&host, quota);
		reserve_unusable(&host, attributes);
	} else if (usable > 0 && usable < host.count) {
		keep_first(&host, quota);
		reserve_unusable(&host, attributes);
	} else if (quota < (host.count > 0 ? (int64_t)host.count : CPU_LIMIT)) {
		buffer_printf(attributes, " CPUs=%d", (int)quota);
	}
	free(host.cpus);
}

/* Reads one word of a file. "max", -1 and a missing file all mean that there is no limit. */
static int64_t read_limit(const char *directory, const char *name, size_t index)
{
	AUTO_FREE char *line = file_read_line_in(directory, name);
	AUTO_LIST struct list words = list_of(line, " ");
	int64_t limit;

	return index < words.count && text_number(words.items[index], &limit) ? limit : UNLIMITED;
}

/* Rounds down, so that no job is promised more than there is, but never below 1. */
static void tighten(int64_t *allowed, int64_t limit, int64_t unit)
{
	if (limit != UNLIMITED && unit != UNLIMITED && unit > 0)
		*allowed = MIN(*allowed, MAX(limit / unit, 1));
}

void resource_limits_describe(const char *root, bool has_gpus, struct buffer *attributes)
{
	AUTO_FREE char *proc = string_format("%s/proc", root);
	AUTO_LIST struct list cgroups = {0};
	int64_t cpus = UNLIMITED, memory_mib = UNLIMITED;

	cgroup_list_ancestors(root, &cgroups);
	/* Tries the files of both versions of cgroups. Only one set exists. */
	FOR_EACH(const char, cgroup, &cgroups) {
		tighten(&cpus, read_limit(cgroup, "cpu.max", 0), read_limit(cgroup, "cpu.max", 1));
		tighten(&cpus, read_limit(cgroup, "cpu.cfs_quota_us", 0),
			read_limit(cgroup, "cpu.cfs_period_us", 0));
		tighten(&memory_mib, read_limit(cgroup, "memory.max", 0), 1 << 20);
		tighten(&memory_mib, read_limit(cgroup, "memory.limit_in_bytes", 0), 1 << 20);
	}
	describe_cpus(root, cpus, has_gpus, attributes);
	/* The first line of meminfo is "MemTotal: N kB". */
	if (memory_mib < read_limit(proc, "meminfo", 1) >> 10)
		buffer_printf(attributes, " RealMemory=%" PRId64, memory_mib);
}
