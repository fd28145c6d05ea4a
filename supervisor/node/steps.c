/* The job steps that run in this container. */
#include "node/steps.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

enum { ANCESTOR_LIMIT = 256 };

/* It titles itself "slurmstepd: [JOB.STEP]". One that only holds a cgroup open does not. */
static bool is_step_with(pid_t pid, const char *mark)
{
	AUTO_FREE char *path = string_format("/proc/%d/cmdline", pid);
	AUTO_FREE char *title = NULL;
	struct process process;

	if (!process_read(pid, &process) || !text_starts(process.name, "slurmstepd"))
		return false;
	title = file_read_line(path);
	return title != NULL && strstr(title, mark) != NULL;
}

static bool is_step(pid_t pid)
{
	return is_step_with(pid, ": [");
}

static bool is_below_a_step(pid_t pid)
{
	struct process process;

	for (int i = 0; i < ANCESTOR_LIMIT && pid > 1 && process_read(pid, &process); i++) {
		pid = process.parent;
		if (is_step(pid))
			return true;
	}
	return false;
}

static void find(bool (*matches)(pid_t pid), struct list *found)
{
	AUTO_LIST struct list names = {0};
	int64_t pid;

	directory_list("/proc", &names);
	for (size_t i = 0; i < names.count; i++)
		if (text_number(names.items[i], &pid) && matches((pid_t)pid))
			list_add(found, names.items[i]);
}

bool steps_any(void)
{
	AUTO_LIST struct list steps = {0};

	find(is_step, &steps);
	return steps.count > 0;
}

bool steps_has_job(const char *number)
{
	AUTO_FREE char *mark = string_format(": [%s.", number);
	AUTO_LIST struct list steps = {0};

	find(is_step, &steps);
	for (size_t i = 0; i < steps.count; i++)
		if (is_step_with((pid_t)strtol(steps.items[i], NULL, 10), mark))
			return true;
	return false;
}

void steps_kill(void)
{
	AUTO_LIST struct list pids = {0};

	find(is_step, &pids);
	find(is_below_a_step, &pids);
	for (size_t i = 0; i < pids.count; i++)
		kill((pid_t)strtol(pids.items[i], NULL, 10), SIGKILL);
}
