/* A node's settings, and its container's limits, as the attributes of its NodeName line.
 *
 * slurmd sees the whole host, and assumes that a node with N CPUs has the host's first N. A job
 * that it binds to a CPU outside the container's cpuset would run unbound. So a container with a
 * cpuset declares all of the host's CPUs, and reserves those that it may not use. */
#include "hook/compute/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/cgroup.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define UNLIMITED INT64_MAX

enum { CPU_LIMIT = 8192 };

struct cpu {
	long socket, core; /* each is identified by the number of its lowest CPU */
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

static void reserve_unusable(struct host *host, int64_t quota, struct buffer *attributes)
{
	const char *separator = " CpuSpecList=";

	for (size_t i = 0; i < host->count; i++)
		host->cpus[i].usable = host->cpus[i].usable && quota-- > 0;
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
static void describe_cpus(const char *root, int64_t quota, struct buffer *attributes)
{
	struct host host = {0};
	size_t usable = 0;

	read_host(root, &host);
	for (size_t i = 0; i < host.count; i++)
		usable += host.cpus[i].usable;
	if (usable > 0 && usable < host.count)
		reserve_unusable(&host, quota, attributes);
	else if (quota < (host.count > 0 ? (int64_t)host.count : CPU_LIMIT))
		buffer_printf(attributes, " CPUs=%d", (int)quota);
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

void resource_limits_describe(const char *root, struct buffer *attributes)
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
	describe_cpus(root, cpus, attributes);
	/* The first line of meminfo is "MemTotal: N kB". */
	if (memory_mib < read_limit(proc, "meminfo", 1) >> 10)
		buffer_printf(attributes, " RealMemory=%" PRId64, memory_mib);
}

char *profile_gres(const struct node_settings *settings)
{
	const char *gpus = settings->gpus;
	AUTO_LIST struct list items = {0};

	if (*gpus != '\0')
		list_adopt(&items,
			   string_format("%s%s", text_starts(gpus, "gpu:") ? "" : "gpu:", gpus));
	list_extend(&items, &settings->gres);
	return list_join(&items, ",");
}

char *profile_features(const struct node_settings *settings)
{
	const char *group = settings->group;
	AUTO_LIST struct list features = {0};

	list_extend(&features, &settings->features);
	if (*group != '\0')
		list_adopt(&features, string_format(GROUP_FEATURE_PREFIX "%s", group));
	list_sort_unique(&features);
	return list_join(&features, ",");
}

static void add_attribute(struct buffer *attributes, const char *key, const char *value)
{
	if (*value != '\0')
		buffer_printf(attributes, " %s=%s", key, value);
}

/* The numbers of CPUs, sockets, cores and threads only make sense together. */
static const char *subject_of(const char *key)
{
	AUTO_LIST struct list cpu_keys =
		list_of("Boards CoresPerSocket CoreSpecCount CPUs CpuSpecList Procs Sockets "
			"SocketsPerBoard ThreadsPerCore",
			" ");

	FOR_EACH(const char, cpu_key, &cpu_keys)
		if (text_same_word(key, cpu_key))
			return "CPUs";
	return key;
}

static char *key_of(const char *attribute)
{
	return string_copy_part(attribute, strcspn(attribute, "="));
}

static bool is_replaced(const char *attribute, const struct list *own)
{
	AUTO_FREE char *key = key_of(attribute);

	FOR_EACH(const char, other, own) {
		AUTO_FREE char *other_key = key_of(other);

		if (text_same_word(subject_of(key), subject_of(other_key)))
			return true;
	}
	return false;
}

/* Moves the features and the weight to the settings, and returns the other attributes. */
static struct list take_labels(struct node_settings *settings, const char *own)
{
	AUTO_LIST struct list attributes = list_of(own, " \t");
	struct list others = {0};

	FOR_EACH(const char, attribute, &attributes) {
		AUTO_FREE char *key = key_of(attribute);
		const char *value = attribute + strlen(key);

		if (*value != '\0' &&
		    (text_same_word(key, "Feature") || text_same_word(key, "Features")))
			list_split(&settings->features, value + 1, ",\"");
		else if (*value != '\0' && text_same_word(key, "Weight"))
			string_replace(&settings->weight, value + 1);
		else
			list_add(&others, attribute);
	}
	return others;
}

static void describe_shape(const struct node_settings *settings, const struct list *own,
			   struct buffer *shape)
{
	AUTO_FREE char *gres = profile_gres(settings);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list ours = {0};

	resource_limits_describe("", &text);
	add_attribute(&text, "Gres", gres);
	list_split(&ours, buffer_text(&text), " ");
	FOR_EACH(const char, attribute, &ours)
		if (!is_replaced(attribute, own))
			buffer_printf(shape, " %s", attribute);
	FOR_EACH(const char, attribute, own)
		buffer_printf(shape, " %s", attribute);
}

void profile_describe(struct node_settings *settings, const char *own, struct buffer *attributes,
		      struct node_tag *tag)
{
	AUTO_LIST struct list others = take_labels(settings, own);
	AUTO_FREE char *features = profile_features(settings);
	AUTO_BUFFER struct buffer shape = {0};
	AUTO_BUFFER struct buffer labels = {0};

	describe_shape(settings, &others, &shape);
	add_attribute(&labels, "Feature", features);
	add_attribute(&labels, "Weight", settings->weight);
	buffer_printf(attributes, "%s%s", buffer_text(&shape), buffer_text(&labels));
	/* Where there is no limit slurmd takes the host's, and the host may be another by now. */
	buffer_printf(&shape, " %ld %ld", sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_PHYS_PAGES));
	tag->shape = node_tag_digest(shape.data);
	tag->labels = node_tag_digest(buffer_text(&labels));
	tag->joined = string_format("%jd", (intmax_t)time(NULL));
}
