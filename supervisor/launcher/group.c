/* A service is one process group. Jobs and ssh sessions are not in it: they call setsid(). */
#include "launcher/group.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

#define GROUP_FILE "group"
#define LOCK_FILE "launcher.lock"

enum { LONGEST_LOOK_MS = 100 };

bool group_is_empty(pid_t group)
{
	return kill(-group, 0) < 0 && errno == ESRCH;
}

/* Orphans are not our children, so there is no event to wait on. */
static void evict(pid_t group, int64_t grace_ms)
{
	int64_t kill_at_ms = clock_now_ms() + grace_ms;

	kill(-group, SIGTERM);
	kill(-group, SIGCONT);
	for (unsigned looks = 0; !group_is_empty(group); looks++) {
		if (clock_now_ms() >= kill_at_ms)
			kill(-group, SIGKILL);
		clock_sleep(clock_backoff(looks / 4, 1, LONGEST_LOOK_MS));
	}
}

int group_take_over(int64_t grace_ms)
{
	int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	AUTO_FREE char *word = NULL;
	pid_t group;

	if (lock >= 0)
		flock(lock, LOCK_EX);
	word = file_read_line(GROUP_FILE);
	group = word != NULL ? (pid_t)strtol(word, NULL, 10) : 0;
	if (group > 1)
		evict(group, grace_ms);
	group_release();
	return lock;
}

void group_found(void)
{
	AUTO_FREE char *word = string_format("%d\n", getpid());

	setpgid(0, 0);
	if (file_write_text(GROUP_FILE, word, 0644) < 0)
		fprintf(stderr, "cannot note the service's process group: %m\n");
}

void group_release(void)
{
	unlink(GROUP_FILE);
}
