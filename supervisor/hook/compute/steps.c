/* The job steps that run in this container. */
#include "hook/compute/steps.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

#define ANY_STEP ": ["

enum { ANCESTOR_LIMIT = 256 };

/* It titles itself "slurmstepd: [JOB.STEP]". One that only holds a cgroup open does not. */
static bool is_step_with(pid_t pid, const void *title_part)
{
	AUTO_FREE char *path = string_format("/proc/%d/cmdline", pid);
	AUTO_FREE char *title = NULL;
	struct process process;

	if (!process_read(pid, &process) || !text_starts(process.name, "slurmstepd"))
		return false;
	title = file_read_line(path);
	return title != NULL && strstr(title, title_part) != NULL;
}

/* Whether it is a step, or below one. */
static bool is_of_a_step(pid_t pid)
{
	struct process process;

	for (int i = 0; i < ANCESTOR_LIMIT && pid > 1 && process_read(pid, &process); i++) {
		if (is_step_with(pid, ANY_STEP))
			return true;
		pid = process.parent;
	}
	return false;
}

bool steps_any(void)
{
	return process_any(is_step_with, ANY_STEP);
}

bool steps_has_job(const char *number)
{
	AUTO_FREE char *title_part = string_format(ANY_STEP "%s.", number);

	return process_any(is_step_with, title_part);
}

struct step_processes {
	struct list *steps, *others;
};

static bool collect_process(pid_t pid, const void *context)
{
	const struct step_processes *step_processes = context;

	if (is_of_a_step(pid))
		list_adopt(is_step_with(pid, ANY_STEP) ? step_processes->steps
						       : step_processes->others,
			   string_format("%d", pid));
	return false;
}

/* All are found first, since a killed step leaves orphans that could not be told from others. */
void steps_kill(void)
{
	AUTO_LIST struct list pids = {0};
	AUTO_LIST struct list others = {0};

	process_any(collect_process, &(struct step_processes){&pids, &others});
	list_extend(&pids, &others);
	for (size_t i = 0; i < pids.count; i++)
		kill((pid_t)strtol(pids.items[i], NULL, 10), SIGKILL);
}
