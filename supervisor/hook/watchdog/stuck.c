/* The watchdog's `confirm` command. A daemon that does not answer may be loading, working, waiting
 * for a disk or crowded by clients, and a restart cures none of those. This succeeds only if the
 * daemon shows no sign of any of them. */
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/job_scripts.h"
#include "hook/common/reloading.h"
#include "hook/watchdog/process_sockets.h"
#include "lib/base/account.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/protocol/lock.h"

enum {
	SAMPLE_MS = 3000, /* munged gives a silent client 2 s */
	WORKING_PERCENT = 3,
	CROWD = 10,
	USER_TIME_COLUMN = 11, /* of /proc/PID/stat, after the name */
};

struct activity {
	int64_t ticks;
	bool waits_for_disk;
};

static void add_thread(struct activity *activity, const char *directory, const char *thread)
{
	AUTO_FREE char *path = path_join(directory, thread);
	AUTO_FREE char *line = file_read_line_in(path, "stat");
	const char *after_name = line != NULL ? strrchr(line, ')') : NULL;
	AUTO_LIST struct list columns = list_of(after_name != NULL ? after_name + 1 : "", " ");

	if (columns.count <= USER_TIME_COLUMN + 1)
		return;
	activity->waits_for_disk |= *columns.items[0] == 'D';
	activity->ticks += strtoll(columns.items[USER_TIME_COLUMN], NULL, 10) +
			   strtoll(columns.items[USER_TIME_COLUMN + 1], NULL, 10);
}

/* A process's own time includes that of the threads that have ended. */
static struct activity read_activity(pid_t pid)
{
	AUTO_FREE char *directory = string_format("/proc/%d/task", pid);
	AUTO_FREE char *number = string_format("%d", pid);
	AUTO_LIST struct list threads = {0};
	struct activity activity = {0};

	directory_list(directory, &threads);
	FOR_EACH(const char, thread, &threads)
		add_thread(&activity, directory, thread);
	activity.ticks = 0;
	add_thread(&activity, "/proc", number);
	return activity;
}

static bool is_taking_over(void)
{
	AUTO_BUFFER struct buffer lock = {0};

	return lock_read_mode(&lock) && record_get(&lock, LOCK_LOADING) != NULL;
}

/* Returns a connection on which nothing will be sent, or -1. A daemon that works closes it. */
static int connect_and_finish(const struct endpoint *listener)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
	const struct timeval timeout = {.tv_sec = 1};
	struct addrinfo *address;
	int fd;

	if (getaddrinfo(listener->host, listener->port, &hints, &address) != 0)
		return -1;
	fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 &&
	    (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	     connect(fd, address->ai_addr, address->ai_addrlen) < 0 || shutdown(fd, SHUT_WR) < 0))
		descriptor_close(&fd);
	freeaddrinfo(address);
	return fd;
}

static bool has_closed_any(const struct process_sockets *before,
			   const struct process_sockets *after)
{
	FOR_EACH(const char, inode, &before->inodes)
		if (!list_sorted_has(&after->inodes, inode))
			return true;
	return false;
}

static const char *watch_for_life(pid_t pid, bool counts_cpu)
{
	static struct process_sockets before, after;
	const struct activity first = read_activity(pid);
	AUTO_CLOSE int test = -1;
	struct activity last;

	process_sockets_read(&before, pid);
	test = before.listens ? connect_and_finish(&before.listener) : -1;
	clock_sleep(SAMPLE_MS);
	last = read_activity(pid);
	process_sockets_read(&after, pid);
	if (first.waits_for_disk || last.waits_for_disk)
		return "it is waiting for a disk or a file server";
	if (counts_cpu && (last.ticks - first.ticks) * 100 * 1000 >=
				  sysconf(_SC_CLK_TCK) * SAMPLE_MS * WORKING_PERCENT)
		return "it is working";
	/* Clients may be just what keeps it from reloading. */
	if (reloading_has_stalled())
		return NULL;
	if (after.clients >= CROWD)
		return "clients hold many connections to it";
	if (has_closed_any(&before, &after) || poll(&(struct pollfd){test, POLLIN, 0}, 1, 0) > 0)
		return "it serves connections, so it is crowded, or the probe cannot authenticate";
	return NULL;
}

static const char *find_excuse(pid_t pid, bool counts_cpu)
{
	AUTO_FREE char *path = string_format("/proc/%d", pid);
	struct process daemon;
	struct stat owner;

	if (!process_read(pid, &daemon) || stat(path, &owner) < 0)
		return "it has just ended";
	if (daemon.state == 'T')
		return NULL;
	if (reloading_has_successor(pid))
		return "it is loading a config";
	if (job_scripts_are_running(pid))
		return "it is running a job's prolog or epilog";
	if (is_taking_over())
		return "the controller is taking over";
	if (geteuid() == 0)
		account_become(&(struct account){owner.st_uid, owner.st_gid}, NULL);
	return watch_for_life(pid, counts_cpu);
}

int watchdog_is_stuck(char **argv)
{
	const char *excuse =
		find_excuse(reloading_main_pid(), !text_equal(argv[1], "--ignore-cpu"));

	if (excuse != NULL)
		puts(excuse);
	return excuse != NULL ? EXIT_FAILURE : EXIT_SUCCESS;
}
