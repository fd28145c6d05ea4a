/* The service slurm-lock. It admits one container for each controller's hostname, and lets one of
 * those write to the volume. docs/development/lock.md describes it. */
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/standby.h"
#include "hook/controller/lock/seat.h"
#include "hook/controller/lock/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/poller.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

#define CONTAINER_FILE "lock/container"

enum {
	QUICK_TURN_MS = 200,
	TURN_MS = 1000,
	LONE_TURN_MS = 3000, /* with no backups, there is only the config to look at */
	TWIN_WAIT_MS = 2000, /* as for the other lock in succession.c */
};

struct service {
	struct seat seat;
	int wake_fd, signal_fd, ready_fd;
	int64_t twin_left_ms; /* when the last container with this hostname was last seen */
	bool is_unlocked;     /* the volume takes no locks */
	bool stopping;
};

bool seat_collect(struct task *task)
{
	child_enforce(&task->child, clock_now_ms());
	if (!task->started || task->child.pid != 0)
		return false;
	task->started = false;
	return true;
}

void seat_restart_daemon(struct seat *seat)
{
	if (seat->restarted_pid == seat->situation.pid)
		return;
	seat->restarted_pid = seat->situation.pid;
	task_restart_daemon(&seat->restart.child);
}

void seat_describe(struct seat *seat, struct buffer *record)
{
	record_put(record, "who", seat->who);
	record_put(record, "host", identity_host());
	record_put(record, "container", seat->container);
	record_put_number(record, "rank", seat->situation.rank);
	if (situation_has_backups(&seat->situation))
		record_put_number(record, "beat", seat->now_ms / TURN_MS);
}

static void publish_mode(const struct seat *seat)
{
	static struct buffer published;
	const struct situation *situation = &seat->situation;
	AUTO_BUFFER struct buffer record = {0};

	record_put_number(&record, "mode", seat->mode);
	if (seat->mode == LOCK_STANDBY && !seat->follower.was_free)
		record_put(&record, STANDBY_HOLDER,
			   record_get(&seat->follower.lock.record, "host"));
	if (seat->mode == LOCK_HOLDER && situation_has_backups(situation) && situation->rank >= 0) {
		record_put(&record, LOCK_OWN_ADDRESS,
			   situation->controllers.items[situation->rank].host);
		record_put(&record, LOCK_LOADING, seat->holder.has_control ? NULL : "");
	}
	if (!buffer_equal(&record, &published) && file_replace(LOCK_MODE_FILE, &record, 0644) == 0)
		buffer_copy(&published, &record);
}

void seat_set_mode(struct seat *seat, enum lock_mode mode)
{
	seat->mode = mode;
	publish_mode(seat);
	link_wake();
}

/* Two containers with one hostname can be told apart only by their address and their age. */
static char *describe_container(void)
{
	char address[NI_MAXHOST] = "no address", since[32];
	struct ifaddrs *all = NULL;
	time_t now = time(NULL);

	getifaddrs(&all);
	for (const struct ifaddrs *at = all; at != NULL; at = at->ifa_next)
		if (at->ifa_addr != NULL && (at->ifa_flags & IFF_LOOPBACK) == 0 &&
		    getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), address, sizeof(address),
				NULL, 0, NI_NUMERICHOST) == 0)
			break;
	freeifaddrs(all);
	strftime(since, sizeof(since), "%FT%TZ", gmtime(&now));
	return string_format("%s (%s, started %s)", identity_host(), address, since);
}

static void identify(struct seat *seat)
{
	AUTO_BUFFER struct buffer record = {0};

	if (!state_file_read(IN_RUN_DIR, CONTAINER_FILE, &record)) {
		AUTO_FREE char *random = string_format("%08x%08x", arc4random(), arc4random());
		AUTO_FREE char *who = describe_container();

		record_put(&record, "container", random);
		record_put(&record, "who", who);
		state_file_write(IN_RUN_DIR, CONTAINER_FILE, &record, NULL);
	}
	seat->container = string_copy(record_get(&record, "container"));
	seat->who = string_copy(record_get(&record, "who"));
}

/* A lone controller has always run on a volume that takes no locks, and still does. */
static void go_without_lock(struct service *service, const char *why)
{
	AUTO_FREE char *warning =
		string_format("%s; nothing keeps a second controller off this volume", why);

	init_client_warn("slurmctld", warning);
	service->is_unlocked = true;
	holder_begin(&service->seat);
}

static void keep_host_lock(struct service *service)
{
	struct seat *seat = &service->seat;
	AUTO_BUFFER struct buffer record = {0};
	AUTO_BUFFER struct buffer error = {0};
	int taken = 0;

	if (lock_file_is_ours(&seat->host_lock))
		return;
	file_read(seat->host_lock.path, &record);
	if (lock_is_held(seat->host_lock.path))
		service->twin_left_ms = seat->now_ms + TWIN_WAIT_MS;
	else if (seat->now_ms >= service->twin_left_ms || record_get(&record, "released") != NULL)
		taken = lock_file_take(&seat->host_lock, &error);
	if (taken < 0 && seat->situation.rank <= 0 && !lock_is_held(seat->lock.path)) {
		go_without_lock(service, error.data);
	} else if (taken < 0) {
		buffer_add(&seat->trouble, error.data);
	} else if (taken == 0) {
		buffer_printf(&seat->trouble,
			      "waiting for the state volume, whose lock is held by %s",
			      record_text(&record, "who"));
	} else {
		buffer_free(&record);
		seat_describe(seat, &record);
		lock_file_write(&seat->host_lock, &record);
	}
}

static void report(struct service *service)
{
	struct seat *seat = &service->seat;

	publish_mode(seat);
	if (init_client_tell(LOCK_SERVICE, LAUNCH_TROUBLE, seat->trouble.data) &&
	    seat->trouble.length > 0)
		fprintf(stderr, "%s\n", seat->trouble.data);
	init_client_tell(LOCK_SERVICE, LAUNCH_NOTE, seat->note.data);
	buffer_free(&seat->trouble);
	buffer_free(&seat->note);
	if (service->ready_fd >= 0 &&
	    (seat->mode == LOCK_HOLDER ||
	     (seat->host_lock.fd >= 0 && situation_has_backups(&seat->situation)))) {
		file_write_fd(service->ready_fd, "\n", 1);
		descriptor_close(&service->ready_fd);
	}
}

/* Time in which this process has stood still does not count as another's silence. */
static void turn(struct service *service)
{
	struct seat *seat = &service->seat;
	int64_t now_ms = clock_now_ms();

	seat->passed_ms = seat->now_ms != 0 ? MIN(now_ms - seat->now_ms, LONE_TURN_MS) : 0;
	seat->now_ms = now_ms;
	situation_read_config(&seat->situation);
	if (!service->is_unlocked)
		keep_host_lock(service);
	if (!service->is_unlocked && seat->mode >= LOCK_TAKING_OVER &&
	    (!lock_file_is_ours(&seat->lock) || seat->host_lock.fd < 0)) {
		lock_file_release(&seat->lock);
		seat_set_mode(seat, LOCK_STARTING);
	}
	if (seat->mode != LOCK_HOLDER)
		follower_turn(seat);
	if (seat->mode == LOCK_HOLDER)
		holder_turn(seat);
	report(service);
}

static int64_t pause_ms(const struct seat *seat)
{
	bool has_backups = situation_has_backups(&seat->situation);

	if (seat->mode == LOCK_HOLDER && seat->holder.yield == YIELD_NOT &&
	    !permission_is_asked() && (seat->holder.has_control || !has_backups))
		return has_backups ? TURN_MS : LONE_TURN_MS;
	return seat->mode == LOCK_STANDBY && !seat->follower.was_free ? TURN_MS : QUICK_TURN_MS;
}

static void on_wake(void *context)
{
	char bytes[256];

	while (read(((struct service *)context)->wake_fd, bytes, sizeof(bytes)) > 0)
		continue;
}

static void on_signal(void *context)
{
	struct service *service = context;
	struct seat *seat = &service->seat;
	struct task *tasks[] = {&seat->restart, &seat->follower.follow, &seat->follower.probe,
				&seat->holder.takeover};
	struct signalfd_siginfo got;
	int status;

	while (read(service->signal_fd, &got, sizeof(got)) > 0)
		service->stopping |= got.ssi_signo == SIGTERM;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		for (size_t i = 0; i < COUNT_OF(tasks); i++)
			child_claim(&tasks[i]->child, pid, status);
}

static int set_up(struct service *service)
{
	struct seat *seat = &service->seat;
	AUTO_FREE char *host_lock = string_format(CONTROLLER_ROLE "@%s", identity_host());
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	service->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	service->ready_fd = LAUNCH_READY_FD;
	seat->host_lock = lock_file_new(host_lock);
	seat->lock = lock_file_new(CONTROLLER_ROLE);
	seat->restart.child = seat->follower.follow.child = CHILD_NONE;
	seat->follower.probe.child = seat->holder.takeover.child = CHILD_NONE;
	seat->follower.reach = SLURM_FAILED;
	identify(seat);
	unlink(LOCK_WAKE);
	publish_mode(seat);
	/* Any uid may open it, to learn that the service runs. */
	if (service->signal_fd < 0 || mkfifo(LOCK_WAKE, 0600) < 0 || chmod(LOCK_WAKE, 0622) < 0)
		return -1;
	service->wake_fd = open(LOCK_WAKE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return service->wake_fd;
}

/* If only this service is stopped, slurmctld still runs, and the next container must wait a little
 * for the service to come back. */
static void leave(struct seat *seat)
{
	AUTO_BUFFER struct buffer record = {0};

	situation_read_daemon(&seat->situation);
	if (situation_daemon_runs(&seat->situation))
		return;
	if (seat->mode >= LOCK_TAKING_OVER)
		holder_release(seat, NULL);
	seat_describe(seat, &record);
	record_put(&record, "released", "");
	lock_file_write(&seat->host_lock, &record);
}

int lock_service(char **argv)
{
	static struct service service;
	struct seat *seat = &service.seat;

	(void)argv;
	if (fcntl(LAUNCH_READY_FD, F_SETFD, FD_CLOEXEC) < 0 || set_up(&service) < 0) {
		fprintf(stderr, "cannot set up " LOCK_DIRECTORY ": %m\n");
		return EXIT_FAILURE;
	}
	while (!service.stopping) {
		struct poller poller = POLLER_EMPTY;

		turn(&service);
		poller_wake_at(&poller, clock_now_ms() + pause_ms(seat));
		poller_add_child(&poller, &seat->follower.follow.child);
		poller_add_child(&poller, &seat->holder.takeover.child);
		poller_add(&poller, service.wake_fd, POLLIN, on_wake, &service);
		poller_add(&poller, service.signal_fd, POLLIN, on_signal, &service);
		poller_wait(&poller);
	}
	leave(seat);
	return EXIT_SUCCESS;
}
