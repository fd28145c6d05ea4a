/* Putting off a reload of slurmd that would lose a job. slurmd waits MessageTimeout for its prologs
 * and epilogs, and then exits, along with the threads that were to launch or end their jobs. */
#include "hook/compute/late_reload.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "hook/common/job_scripts.h"
#include "lib/base/files.h"

static void await_end(const char *pid)
{
	AUTO_CLOSE int script = pidfd_open((pid_t)strtol(pid, NULL, 10), 0);

	if (script >= 0)
		poll(&(struct pollfd){script, POLLIN, 0}, 1, -1);
}

bool late_reload_await_scripts(void)
{
	AUTO_LIST struct list pids = {0};

	job_scripts_list(getpid(), &pids);
	if (pids.count == 0)
		return false;
	fputs("slurmd puts off its reload until a job's prolog or epilog has ended\n", stderr);
	/* slurmd carries on when the pipe from its successor is closed. */
	closefrom(STDERR_FILENO + 1);
	FOR_EACH(const char, pid, &pids)
		await_end(pid);
	return true;
}
