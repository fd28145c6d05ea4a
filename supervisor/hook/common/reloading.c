/* How far a Slurm daemon has got with a reload. */
#include "hook/common/reloading.h"

#include <stdlib.h>

#include "hook/common/job_scripts.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

enum { STALLED_AFTER_S = 5 };

pid_t reloading_main_pid(void)
{
	int64_t pid;

	return text_number(getenv(LAUNCH_MAIN_PID), &pid) ? (pid_t)pid : 0;
}

/* The launcher adopts the successor. One that is frozen will never take over. */
static bool is_successor(pid_t pid, const void *context)
{
	struct process daemon, other;

	return pid != *(const pid_t *)context && process_read(*(const pid_t *)context, &daemon) &&
	       process_read(pid, &other) && other.group == daemon.group &&
	       other.parent == daemon.parent && other.state != 'Z' && other.state != 'T';
}

bool reloading_has_successor(pid_t daemon)
{
	return process_any(is_successor, &daemon);
}

bool reloading_has_stalled(void)
{
	pid_t daemon = reloading_main_pid();
	int64_t seconds;

	return text_number(getenv(LAUNCH_RELOADING), &seconds) && seconds >= STALLED_AFTER_S &&
	       !reloading_has_successor(daemon) && !job_scripts_are_running(daemon);
}
