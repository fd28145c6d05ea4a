/* What keeps two slurmctlds from being in control at once, besides the lock itself. */
#include "hook/controller/lock/guard.h"

#include <endian.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/statedir.h"
#include "lib/base/files.h"

#define HEARTBEAT_FILE "heartbeat"

static atomic_int guarded_group;

static void kill_group(pid_t group, const char *why)
{
	if (group > 1 && kill(-group, SIGKILL) == 0)
		dprintf(STDERR_FILENO, "killed slurmctld: %s\n", why);
}

void guard_kill(pid_t pid, const char *why)
{
	kill_group(pid > 0 ? getpgid(pid) : 0, why);
}

/* It runs in a thread, because a process that hangs on a network file system runs no handler. */
static void on_timeout(union sigval ignored)
{
	(void)ignored;
	kill_group(guarded_group,
		   "the volume does not answer, and another controller may be taking over");
}

void guard_kill_later(pid_t pid, int64_t delay_ms)
{
	static timer_t timer;
	static bool has_timer;
	struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timeout};
	const struct itimerspec when = {.it_value = {delay_ms / 1000, delay_ms % 1000 * 1000000}};

	guarded_group = pid > 0 ? getpgid(pid) : 0;
	has_timer = has_timer || (pid > 0 && timer_create(CLOCK_BOOTTIME, &event, &timer) == 0);
	if (has_timer)
		timer_settime(timer, 0, pid > 0 ? &when : &(struct itimerspec){0}, NULL);
}

bool guard_has_heartbeat(const struct situation *situation)
{
	AUTO_BUFFER struct buffer ignored = {0};

	return file_read_in(statedir_path(&situation->conf), HEARTBEAT_FILE, &ignored) == 0;
}

/* The file has two numbers: the time, and the writer's rank. */
void guard_keep_heartbeat(const struct situation *situation, int64_t passed_ms)
{
	static struct watched_record heartbeat;
	const uint64_t beat[] = {htobe64((uint64_t)time(NULL)),
				 htobe64((uint64_t)MAX(situation->rank, 0))};
	AUTO_FREE char *path = path_join(statedir_path(&situation->conf), HEARTBEAT_FILE);
	AUTO_BUFFER struct buffer content = {0};
	int64_t timeout_s = situation->slurmctld_timeout_s;

	file_read(path, &content);
	watched_record_update(&heartbeat, &content, passed_ms);
	if (content.length == 0 || (timeout_s > 0 && heartbeat.unchanged_ms / 500 >= timeout_s))
		file_write_durably(path, beat, sizeof(beat), 0644);
}
