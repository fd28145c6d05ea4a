/* A service is one process group. Jobs and ssh sessions are not in it: they call setsid(). */
#include "launch/group.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/protocol/launch.h"

#define LOCK_FILE "launcher.lock"

enum { LONGEST_POLL_MS = 100, ORPHAN_GRACE_MS = 30000 };

bool group_is_empty(pid_t group)
{
	return kill(-group, 0) < 0 && errno == ESRCH;
}

/* Orphans are not our children, so there is no event to wait on. */
static void end_group(pid_t group, int64_t grace_ms)
{
	int64_t kill_at_ms = clock_now_ms() + grace_ms;

	kill(-group, SIGTERM);
	kill(-group, SIGCONT);
	for (unsigned polls = 0; !group_is_empty(group); polls++) {
		if (clock_now_ms() >= kill_at_ms)
			kill(-group, SIGKILL);
		clock_sleep(clock_backoff(polls / 4, 1, LONGEST_POLL_MS));
	}
}

int group_take_over(const struct buffer *launch)
{
	int64_t grace_ms = record_get_number(launch, "timeoutDown");
	int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	AUTO_FREE char *line = NULL;
	pid_t group;

	if (lock >= 0)
		flock(lock, LOCK_EX);
	line = file_read_line(LAUNCH_GROUP);
	group = line != NULL ? (pid_t)strtol(line, NULL, 10) : 0;
	if (group > 1)
		end_group(group, grace_ms > 0 ? grace_ms : ORPHAN_GRACE_MS);
	group_release();
	return lock;
}

/* Overwrites in place, which works on a full disk. Only the first line is read, so the rest of a
 * longer number does no harm. */
static int write_group_file(pid_t group)
{
	AUTO_FREE char *line = string_format("%d\n", group);
	AUTO_CLOSE int fd = open(LAUNCH_GROUP, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	return fd < 0 ? -1 : file_write_fd(fd, line, strlen(line));
}

void group_create(void)
{
	setpgid(0, 0);
	if (write_group_file(getpid()) < 0)
		fprintf(stderr, "cannot record the service's process group: %m\n");
}

void group_release(void)
{
	write_group_file(0);
}
