/* slurmd sees the whole host, and takes a node's CPUs to be the host's first. A job bound to one
 * outside the container's cpuset would run unbound. So such a node has all of the host's CPUs,
 * and those that it may not use are reserved. */
#include "hook/compute/resource_limits_cpus.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

enum { CPU_LIMIT = 8192 };

struct cpu {
	long socket, core; /* each named by its lowest CPU */
	long number;
	bool usable;
};

struct host {
	struct cpu *cpus; /* in Slurm's order */
	size_t count;
};

/* Reads "0-3,8". */
static void read_set(const char *text, bool set[CPU_LIMIT])
{
	AUTO_LIST struct list ranges = {0};

	list_split(&ranges, text, ", \t");
	for (size_t i = 0; i < ranges.count; i++) {
		char *end;
		unsigned long first = strtoul(ranges.items[i], &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

		for (; first <= last && first < CPU_LIMIT; first++)
			set[first] = true;
	}
}

/* The affinity is within the cpuset, in either version of cgroups. */
static void read_affinity(const char *root, bool set[CPU_LIMIT])
{
	static const char key[] = "Cpus_allowed_list:";
	AUTO_FREE char *path = string_format("%s/proc/self/status", root);
	AUTO_BUFFER struct buffer status = {0};
	AUTO_LIST struct list lines = {0};

	file_read(path, &status);
	list_split(&lines, buffer_text(&status), "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (text_starts(lines.items[i], key))
			read_set(lines.items[i] + strlen(key), set);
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

static size_t count_usable(const struct host *host)
{
	size_t count = 0;

	for (size_t i = 0; i < host->count; i++)
		count += host->cpus[i].usable;
	return count;
}

static bool splits_a_core(const struct host *host)
{
	for (size_t i = 1; i < host->count; i++)
		if (host->cpus[i].core == host->cpus[i - 1].core &&
		    host->cpus[i].usable != host->cpus[i - 1].usable)
			return true;
	return false;
}

static void reserve_the_rest(struct host *host, int64_t quota, struct buffer *attributes)
{
	const char *separator = " CpuSpecList=";

	for (size_t i = 0; i < host->count; i++)
		host->cpus[i].usable = host->cpus[i].usable && quota-- > 0;
	/* Slurm reserves whole cores. Given only a count, it takes each thread for a core. */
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

void resource_limits_cpus_describe(const char *root, int64_t quota, struct buffer *attributes)
{
	struct host host = {0};
	size_t usable;

	read_host(root, &host);
	usable = count_usable(&host);
	if (usable > 0 && usable < host.count)
		reserve_the_rest(&host, quota, attributes);
	else if (quota < (host.count > 0 ? (int64_t)host.count : CPU_LIMIT))
		buffer_printf(attributes, " CPUs=%d", (int)quota);
	free(host.cpus);
}
