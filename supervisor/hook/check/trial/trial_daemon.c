/* A slurmctld in the sandbox. */
#include "hook/check/trial/trial_daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hook/check/trial/preload.h"
#include "hook/check/trial/sandbox.h"
#include "hook/check/trial/saved_state.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"

enum { START_TIMEOUT_MS = 25000, RESIGNAL_MS = 5, EXIT_NO_SANDBOX = 126, LOG_LIMIT = 1 << 28 };

static void pass_descriptor(const char *variable, int fd)
{
	fcntl(fd, F_SETFD, 0);
	setenv(variable, string_format("%d", fd), 1);
}

static _Noreturn void become_daemon(const struct trial_daemon *daemon, int ready_fd, bool has_state,
				    bool runs_timers)
{
	char *program = program_find("slurmctld");
	char *preload = paths_installed(PRELOAD_LIBRARY);
	char *libraries = string_copy(getenv("LD_LIBRARY_PATH"));
	const char *argv[] = {program, "-D", NULL};
	struct buffer error = {0};
	int listener = -1;

	streams_redirect(daemon->log_fd);
	/* In the gate, this process has the live controller's listening sockets. */
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
	if (program == NULL)
		buffer_line(&error, "there is no slurmctld here");
	else if (!file_exists(preload))
		buffer_line(&error, "%s is missing", preload);
	else if (chdir(daemon->directory) < 0 ||
		 (listener = socket_bind(PRELOAD_SOCKET, SOCK_STREAM, 0600)) < 0 ||
		 listen(listener, SOMAXCONN) < 0)
		buffer_line(&error, "cannot listen in %s: %m", daemon->directory);
	/* It has no use for the rest of the container's environment, which may hold secrets. */
	clearenv();
	if (libraries != NULL)
		setenv("LD_LIBRARY_PATH", libraries, 1);
	setenv("SLURM_CONF", path_join(daemon->directory, SLURM_CONF), 1);
	setenv("LD_PRELOAD", preload, 1);
	setenv(PRELOAD_OWNER, string_format("%d", getppid()), 1);
	setenv(PRELOAD_SHORT_CONF, daemon->client_conf, 1);
	if (has_state)
		setenv(PRELOAD_SILENT_NODES, "1", 1);
	if (runs_timers)
		setenv(PRELOAD_RUN_TIMERS, "1", 1);
	setenv("SLURMCTLD_RECONF", "1", 1);
	setenv("SLURMCTLD_RECONF_LISTEN_COUNT", "1", 1);
	pass_descriptor("SLURMCTLD_RECONF_LISTEN_FDS", listener);
	pass_descriptor("SLURMCTLD_RECONF_PARENT_FD", ready_fd);
	if (error.length == 0 && sandbox_enter(program, daemon->directory, &error) == 0)
		program_exec((char *const *)argv);
	fputs(error.data, stderr);
	_exit(EXIT_NO_SANDBOX);
}

void trial_daemon_start(struct trial_daemon *daemon, const struct review *review,
			const struct config *config, unsigned options, const char *state)
{
	int ends[2] = {-1, -1};

	trial_daemon_stop(daemon);
	daemon->directory =
		path_join(review->scratch, config == &review->next ? "next" : "control");
	daemon->client_conf = path_join(daemon->directory, TRIAL_CLIENT_CONF);
	daemon->log_fd = memfd_create("log", MFD_CLOEXEC);
	daemon->outcome = TRIAL_INCONCLUSIVE;
	if (trial_config_write(review, config, options | TRIAL_CONFIG_SLURMCTLD,
			       daemon->directory) < 0 ||
	    (state != NULL && saved_state_link(state, daemon->directory) < 0) ||
	    daemon->log_fd < 0 || pipe2(ends, O_CLOEXEC) < 0) {
		buffer_printf(&daemon->log, "cannot write to %s: %m", daemon->directory);
		return;
	}
	if (child_fork(&daemon->child, START_TIMEOUT_MS))
		become_daemon(daemon, ends[1], state != NULL,
			      state != NULL && changes_class(review, KEY_DELAYED));
	close(ends[1]);
	daemon->ready_fd = ends[0];
}

static void read_log(struct trial_daemon *daemon)
{
	size_t length = (size_t)MIN(lseek(daemon->log_fd, 0, SEEK_CUR), LOG_LIMIT);
	void *text = mmap(NULL, length, PROT_READ, MAP_PRIVATE, daemon->log_fd, 0);

	buffer_free(&daemon->log);
	if (text == MAP_FAILED)
		return;
	buffer_append(&daemon->log, text, length);
	munmap(text, length);
}

static enum trial_outcome judge_exit(struct trial_daemon *daemon)
{
	int code = child_wait(&daemon->child);

	read_log(daemon);
	daemon->timed_out = code == CHILD_TIMED_OUT;
	if (daemon->timed_out) {
		buffer_free(&daemon->log);
		buffer_printf(&daemon->log, "slurmctld took more than %d s",
			      START_TIMEOUT_MS / 1000);
	} else if (code == CHILD_KILLED) {
		buffer_line(&daemon->log, "fatal: slurmctld crashes on this config (%s)",
			    strsignal(WTERMSIG(daemon->child.status)));
	}
	daemon->outcome = daemon->timed_out || code == EXIT_NO_SANDBOX || code == CHILD_CANNOT_RUN
				  ? TRIAL_INCONCLUSIVE
				  : TRIAL_FAILED;
	return daemon->outcome;
}

enum trial_outcome trial_daemon_await(struct trial_daemon *daemon)
{
	AUTO_CLOSE int fd = daemon->ready_fd;
	pid_t pid;

	daemon->ready_fd = -1;
	if (fd < 0)
		return daemon->outcome;
	if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, clock_timeout(daemon->child.deadline_ms)) <=
		    0 ||
	    read(fd, &pid, sizeof(pid)) <= 0)
		return judge_exit(daemon);
	read_log(daemon);
	saved_state_detach_jobs(daemon->directory);
	daemon->outcome = TRIAL_STARTED;
	return daemon->outcome;
}

static bool has_exited(const struct trial_daemon *daemon, siginfo_t *exit)
{
	*exit = (siginfo_t){0};
	return waitid(P_PID, (id_t)daemon->child.pid, exit, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       exit->si_pid != 0;
}

/* A signal that comes just as slurmctld enters its main loop is only noticed at the next full
 * second, so it is repeated. The last one may come after slurmctld has removed its handlers, and so
 * may the SIGUSR1 that it then sends itself. */
enum trial_outcome trial_daemon_await_clean_stop(struct trial_daemon *daemon)
{
	AUTO_CLOSE int ended =
		daemon->outcome == TRIAL_STARTED ? pidfd_open(daemon->child.pid, 0) : -1;
	siginfo_t exit = {0};

	if (daemon->outcome != TRIAL_STARTED)
		return daemon->outcome;
	while (!has_exited(daemon, &exit) && clock_now_ms() < daemon->child.deadline_ms) {
		kill(daemon->child.pid, SIGTERM);
		poll(&(struct pollfd){ended, POLLIN, 0}, 1, RESIGNAL_MS);
	}
	if (exit.si_pid != 0 &&
	    (exit.si_code == CLD_EXITED ? exit.si_status == 0
					: exit.si_status == SIGTERM || exit.si_status == SIGUSR1))
		return daemon->outcome;
	return judge_exit(daemon);
}

enum trial_outcome trial_daemon_check_alive(struct trial_daemon *daemon)
{
	siginfo_t exit;

	return daemon->outcome == TRIAL_STARTED && has_exited(daemon, &exit) ? judge_exit(daemon)
									     : daemon->outcome;
}

void trial_daemon_stop(struct trial_daemon *daemon)
{
	pid_t pid = daemon->child.pid;

	child_free(&daemon->child);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	descriptor_close(&daemon->ready_fd);
	descriptor_close(&daemon->log_fd);
	if (daemon->directory != NULL)
		tree_remove(daemon->directory);
	free(daemon->directory);
	free(daemon->client_conf);
	buffer_free(&daemon->log);
	*daemon = TRIAL_DAEMON_NONE;
}

void trial_daemon_redirect_clients(int64_t uid, int64_t gid)
{
	AUTO_FREE char *preload = paths_installed(PRELOAD_LIBRARY);
	AUTO_FREE char *variable =
		string_format(PRELOAD_CLIENT "=%jd:%jd", (intmax_t)uid, (intmax_t)gid);

	slurm_query_set_preload(preload, variable);
}

void trial_daemon_restore_clients(void)
{
	slurm_query_set_preload(NULL, NULL);
}
