/* Putting off a reload of slurmd that would lose a job. slurmd waits MessageTimeout for its prologs
 * and epilogs, and then exits, along with the threads that were to launch or end their jobs. */
#include "hook/compute/late_reload.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

/* No user can put a process in slurmd's group, and so none can delay a reload. */
static bool is_child_of_slurmd(pid_t pid)
{
	struct process process, parent;

	return process_read(pid, &process) && process_read(process.parent, &parent) &&
	       parent.group == getpgrp() && text_equal(parent.name, "slurmd");
}

static bool is_job_script(pid_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%d/environ", pid);
	AUTO_BUFFER struct buffer environment = {0};
	const char *context;

	file_read(path, &environment);
	context = record_text(&environment, "SLURM_SCRIPT_CONTEXT");
	return text_equal(context, "prolog_slurmd") || text_equal(context, "epilog_slurmd");
}

static bool collect_script(pid_t pid, const void *context)
{
	struct list *const *pids = context;

	if (is_child_of_slurmd(pid) && is_job_script(pid))
		list_adopt(*pids, string_format("%d", pid));
	return false;
}

static void await_end(const char *pid)
{
	AUTO_CLOSE int script = pidfd_open((pid_t)strtol(pid, NULL, 10), 0);

	if (script >= 0)
		poll(&(struct pollfd){script, POLLIN, 0}, 1, -1);
}

bool late_reload_await_scripts(void)
{
	AUTO_LIST struct list pids = {0};

	process_any(collect_script, (struct list *[]){&pids});
	if (pids.count == 0)
		return false;
	fputs("slurmd puts off its reload until a job's prolog or epilog has ended\n", stderr);
	/* slurmd carries on when the pipe from its successor is closed. */
	closefrom(STDERR_FILENO + 1);
	FOR_EACH(const char, pid, &pids)
		await_end(pid);
	return true;
}
