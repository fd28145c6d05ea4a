/* The service slurm-memory-guard. The kubelet has the kernel kill all of a container's processes
 * when it runs out of memory, and only a privileged one can undo that. So this service kills one
 * job just before that would happen. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/compute/job_memory.h"
#include "lib/base/clock.h"

enum {
	MB = 1024, /* in kB, like all sizes here */
	RESERVE_SHARE = 32,
	SMALLEST_RESERVE = 64 * MB,
	SMALLEST_HOST_RESERVE = 512 * MB, /* more than the kubelet's threshold for an eviction */
	LARGEST_RESERVE = 8192 * MB,
	LAST_RESERVE_SHARE = 4,
	/* The pause assumes that the jobs can fill all of the memory in this time, and at least at
	 * this rate. */
	QUICKEST_FILL_MS = 4000,
	SLOWEST_KB_PER_MS = 4 * MB,
	SHORTEST_PAUSE_MS = 2,
	LONGEST_PAUSE_MS = 1000,
};

static int64_t reserve_of(const struct memory_left *memory)
{
	return MAX(MIN(memory->capacity_kb / RESERVE_SHARE, LARGEST_RESERVE),
		   memory->is_hosts ? SMALLEST_HOST_RESERVE : SMALLEST_RESERVE);
}

static void end(const struct memory_user *user)
{
	FOR_EACH(const char, pid, &user->pids)
		kill((pid_t)strtol(pid, NULL, 10), SIGKILL);
	fprintf(stderr,
		"killed %s %s: the node ran out of memory, and it used %jd MB where its share was "
		"%jd MB\n",
		user->job != NULL ? "job" : "the process",
		user->job != NULL ? user->job : user->pids.items[0], (intmax_t)user->used_kb / MB,
		(intmax_t)user->share_kb / MB);
}

/* A job that keeps to its share is killed only at the last moment, and never for the host's
 * memory, which other pods may have taken. */
static void relieve(const struct memory_left *memory)
{
	int64_t last_reserve_kb = reserve_of(memory) / LAST_RESERVE_SHARE;
	AUTO_MEMORY_USER struct memory_user worst = {0};

	if (job_memory_find_worst("", memory->capacity_kb, last_reserve_kb, &worst) &&
	    (worst.used_kb > worst.share_kb ||
	     (!memory->is_hosts && memory->left_kb < last_reserve_kb)))
		end(&worst);
}

int memory_guard_service(char **argv)
{
	AUTO_FREE char *cgroup = job_memory_find_group("");
	/* The most that was left since the jobs were last looked at. While a killed job's memory is
	 * being freed, more and more is left, and so no second job is killed. */
	int64_t most_left_kb = INT64_MAX;

	(void)argv;
	while (cgroup == NULL)
		pause();
	for (;;) {
		struct memory_left memory = job_memory_left("", cgroup);
		int64_t spare_kb = memory.left_kb - reserve_of(&memory);
		int64_t kb_per_ms = MAX(memory.capacity_kb / QUICKEST_FILL_MS, SLOWEST_KB_PER_MS);

		most_left_kb = MAX(most_left_kb, memory.left_kb);
		if (spare_kb < 0 && memory.left_kb < most_left_kb - MB) {
			relieve(&memory);
			most_left_kb = job_memory_left("", cgroup).left_kb;
		}
		clock_sleep(MAX(MIN(spare_kb / kb_per_ms, LONGEST_PAUSE_MS), SHORTEST_PAUSE_MS));
	}
}
