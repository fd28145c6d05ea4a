/* PID 1: one loop over signals, children, s6, inotify, the control socket and deadlines. */
#include "init/daemon/init.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init/daemon/control.h"
#include "init/daemon/declare.h"
#include "init/daemon/order.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/process.h"
#include "lib/protocol/s6.h"

/* An emptyDir is 0777, in which any user could rename our directory and put their own there. */
static void protect_run_directory(void)
{
	AUTO_FREE char *parent = path_parent(paths_runtime());
	AUTO_FREE char *links = path_join(parent, "config");
	struct stat status;

	if (stat(parent, &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
		chmod(parent, (status.st_mode & 07777) | S_ISVTX);
	/* The image leaves /run/config writable by all, as it cannot know which uid will run it. */
	if (lstat(links, &status) == 0 && S_ISDIR(status.st_mode))
		chmod(links, 0755);
}

static int empty_directory(const char *directory)
{
	AUTO_LIST struct list names = {0};

	if (directory_list(directory, &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);

		if (tree_remove(path) < 0)
			return -1;
	}
	return 0;
}

/* Locks the run directory for as long as this process lives, and clears what a killed init left. */
static int claim_run_directory(bool sidecar)
{
	const char *directory = paths_runtime();
	int fd;

	if (sidecar) {
		/* Each sidecar puts its links in /run/config, as its own uid. */
		mode_t mask = umask(0);

		mkdir("/run/config", 0777);
		umask(mask);
	} else {
		protect_run_directory();
	}
	fd = directory_make(directory, 0755) < 0
		     ? -1
		     : open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
		log_error("another slurm-init is using %s", directory);
		close(fd);
		return -1;
	}
	if (fd < 0 || empty_directory(directory) < 0 || access(directory, W_OK) < 0 ||
	    (sidecar && paths_mark_sidecar() < 0)) {
		log_error("cannot use %s as uid %u: %m; mount a tmpfs or an emptyDir at /run",
			  directory, geteuid());
		descriptor_close(&fd);
		return -1;
	}
	/* A mount point, or one left by another uid, keeps the mode that it has. */
	fchmod(fd, 0755);
	return 0;
}

enum { LISTEN_RETRY_MS = 1, RESTART_DELAY_MS = 200 };

/* Returns -1 with errno set. */
static int scanner_open(struct scanner *scanner)
{
	int ends[2];

	*scanner = (struct scanner){.directory = path_join(paths_runtime(), "services"),
				    .rescan_at_ms = NEVER};
	if (directory_make(scanner->directory, 0755) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	scanner->output = (struct output){.fd = ends[0], .source = "s6"};
	scanner->output_write_fd = ends[1];
	return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

/* Keeps s6-svscan running. */
static void scanner_advance(struct scanner *scanner, int64_t now_ms)
{
	if (now_ms >= scanner->start_at_ms) {
		scanner->pid = s6_scanner_start(scanner->directory, scanner->output_write_fd);
		scanner->start_at_ms = scanner->pid > 0 ? NEVER : now_ms + RESTART_DELAY_MS;
	}
	if (now_ms >= scanner->rescan_at_ms)
		scanner->rescan_at_ms =
			scanner->pid <= 0 || s6_scanner_rescan(scanner->directory) == 0
				? NEVER
				: now_ms + LISTEN_RETRY_MS;
}

/* Returns -1 if s6-svscan cannot run at all. A new one cannot adopt the old supervisors, so they
 * stop their services and exit. */
static int scanner_ended(struct scanner *scanner, const struct services *services, int status)
{
	AUTO_FREE char *how = process_describe_status(status);

	output_finish(&scanner->output);
	scanner->pid = 0;
	if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
		log_error("s6-svscan ended with %s; slurm-init needs s6 2.12 or later", how);
		return -1;
	}
	log_warn("s6-svscan ended with %s; starting it, and the services, again", how);
	FOR_EACH(struct service, service, services) {
		lifecycle_dismiss(&service->life, clock_now_ms());
		s6_service_dismiss(service->directory);
	}
	scanner->start_at_ms = clock_now_ms() + RESTART_DELAY_MS;
	return 0;
}

enum {
	TERM_GRACE_MS = 2000,
	KILL_ROUND_MS = 100,
	KILL_ROUNDS = 50,
	LOG_TIMEOUT_MS = 500,
	REPEAT_GUARD_MS = 500, /* one ^C can arrive twice, from the terminal and from a parent */
	DESCRIPTORS_NEEDED = 2048,
};

struct loop {
	struct init init;
	struct control control;
	int signal_fd;
	int64_t stop_asked_ms;
	bool skip_services;
	bool sweeping; /* the services are down, and the remaining processes are being ended */
	bool childless;
	int64_t kill_at_ms;
	int kill_rounds;
};

void init_stop(struct init *init, int exit_code)
{
	init->stopping = true;
	init->exit_code = MAX(init->exit_code, exit_code);
	watches_abandon(&init->watches);
}

static void reap(struct loop *loop)
{
	struct init *init = &loop->init;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != init->scanner.pid) {
			watches_claim(&init->watches, pid, status);
			FOR_EACH(struct service, service, &init->services)
				child_claim(&service->call, pid, status);
		} else if (!loop->sweeping &&
			   scanner_ended(&init->scanner, &init->services, status) < 0) {
			init_stop(init, EXIT_FAILURE);
			loop->skip_services = true;
		}
	}
	loop->childless = pid < 0 && errno == ECHILD;
}

static void on_stop_signal(struct loop *loop, const char *signal_name)
{
	if (loop->stop_asked_ms == 0) {
		log_info("stopping on %s", signal_name);
		loop->stop_asked_ms = clock_now_ms();
		init_stop(&loop->init, EXIT_SUCCESS);
	} else if (clock_now_ms() - loop->stop_asked_ms > REPEAT_GUARD_MS && !loop->skip_services) {
		log_warn("a second %s: not waiting for the services any longer", signal_name);
		init_stop(&loop->init, EXIT_FAILURE);
		loop->skip_services = true;
	}
}

static void read_signals(void *context)
{
	struct loop *loop = context;
	struct signalfd_siginfo got;

	while (read(loop->signal_fd, &got, sizeof(got)) == (ssize_t)sizeof(got)) {
		if (got.ssi_signo == SIGTERM || got.ssi_signo == SIGINT)
			on_stop_signal(loop, got.ssi_signo == SIGTERM ? "SIGTERM" : "SIGINT");
		for (size_t i = 0; got.ssi_signo == SIGHUP && i < loop->init.watches.count; i++)
			watch_retry_at(loop->init.watches.items[i], 0);
	}
	reap(loop);
}

static int take_signals(void)
{
	static const int taken[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
	sigset_t set;

	signals_reset();
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(taken); i++)
		sigaddset(&set, taken[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Each service costs two descriptors, and each watch up to two. */
static void prepare_descriptors(void)
{
	struct rlimit limit;
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		continue;
	descriptor_close(&fd);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < DESCRIPTORS_NEEDED) {
		limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS_NEEDED);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int set_up(struct loop *loop, struct spec *built_in)
{
	struct init *init = &loop->init;
	AUTO_BUFFER struct buffer error = {0};

	umask(022);
	prepare_descriptors();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	loop->signal_fd = take_signals();
	if (claim_run_directory(init->only.count > 0) < 0)
		return -1;
	if (loop->signal_fd < 0 || control_open(&loop->control) < 0 ||
	    scanner_open(&init->scanner) < 0) {
		log_error("cannot set up %s: %m", paths_runtime());
		return -1;
	}
	if (declare_first(init, built_in, &error) < 0) {
		log_error("%s", error.data);
		return -1;
	}
	log_start_queue();
	log_info("version %s starts the %s role as uid %u", SLURM_INIT_VERSION, init->role,
		 geteuid());
	return 0;
}

/* A service that stops first has ended the work of those that it depends on. */
static bool was_wound_down(const struct init *init, const struct service *service)
{
	FOR_EACH(const struct service, other, &init->services)
		if (other->spec->stops_first &&
		    list_has(&other->spec->depends, service_name(service)))
			return true;
	return false;
}

/* A daemon that had to be killed may not have saved its state, and the exit code says so. */
static void begin_sweep(struct loop *loop, int64_t now_ms)
{
	struct init *init = &loop->init;

	FOR_EACH(struct service, service, &init->services)
		if (service_stopped_badly(service) && !was_wound_down(init, service))
			init->exit_code = EXIT_FAILURE;
	loop->sweeping = true;
	init->scanner.start_at_ms = init->scanner.rescan_at_ms = NEVER;
	loop->kill_at_ms = now_ms + TERM_GRACE_MS;
	process_signal_descendants(SIGTERM);
	process_signal_descendants(SIGCONT);
	reap(loop);
}

static int64_t sweep(struct loop *loop, int64_t now_ms)
{
	if (!loop->sweeping && (loop->skip_services || order_all_stopped(&loop->init)))
		begin_sweep(loop, now_ms);
	if (!loop->sweeping)
		return NEVER;
	if (loop->childless || now_ms < loop->kill_at_ms)
		return loop->childless ? now_ms : loop->kill_at_ms;
	if (loop->kill_rounds++ == 0)
		log_warn("killing the processes that are left");
	process_signal_descendants(SIGKILL);
	loop->kill_at_ms = now_ms + KILL_ROUND_MS;
	return loop->kill_at_ms;
}

/* Returns when to wake up if no event comes. */
static int64_t advance(struct loop *loop)
{
	struct init *init = &loop->init;
	int64_t now_ms;
	bool moved;

	do {
		now_ms = clock_now_ms();
		moved = !init->stopping && watches_advance(&init->watches, now_ms);
		moved |= declare_advance(init);
		moved |= order_advance(init, now_ms);
		moved |= control_advance(&loop->control, init, now_ms);
	} while (moved);
	scanner_advance(&init->scanner, now_ms);
	return init->stopping ? sweep(loop, now_ms) : order_judge(init, now_ms);
}

static void flush_log(void *context)
{
	(void)context;
	log_flush();
}

static void turn(struct loop *loop)
{
	struct init *init = &loop->init;
	struct poller poller = POLLER_EMPTY;

	poller_wake_at(&poller, advance(loop));
	log_flush();
	FOR_EACH(struct service, service, &init->services)
		service_poll(service, &poller);
	if (!init->stopping)
		watches_poll(&init->watches, &poller);
	poller_add(&poller, init->scanner.output.fd, POLLIN, output_relay, &init->scanner.output);
	poller_wake_at(&poller, MIN(init->scanner.start_at_ms, init->scanner.rescan_at_ms));
	control_poll(&loop->control, &poller);
	poller_add(&poller, log_waiting_fd(), POLLOUT, flush_log, NULL);
	poller_add(&poller, loop->signal_fd, POLLIN, read_signals, loop);
	poller_wait(&poller);
}

int init_run(const char *role, const char *only, struct spec *built_in)
{
	static struct loop loop;
	struct init *init = &loop.init;

	init->role = role;
	list_split(&init->only, only != NULL ? only : "", ", ");
	if (init->only.count > 0)
		paths_become_sidecar(init->only.items[0]);
	init->watches =
		(struct watches){.role = role, .services = &init->services, .inotify.fd = -1};
	if (set_up(&loop, built_in) < 0)
		return EXIT_FAILURE;
	while (!(loop.sweeping && loop.childless) && loop.kill_rounds < KILL_ROUNDS)
		turn(&loop);
	if (!loop.childless) {
		log_error("some processes outlast SIGKILL; leaving them");
		init->exit_code = EXIT_FAILURE;
	}
	FOR_EACH(struct service, service, &init->services)
		output_finish(&service->output);
	log_info("stopped, with exit code %d", init->exit_code);
	log_drain(LOG_TIMEOUT_MS);
	return init->exit_code;
}
