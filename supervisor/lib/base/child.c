/* A short-lived child with a deadline, in its own process group, whose output is kept. */
#include "lib/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum { DEFAULT_OUTPUT_LIMIT = 1 << 20, BLOCKING_OUTPUT_LIMIT = 1 << 28, READS_AT_ONCE = 64 };

void signals_reset(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void environment_apply(const struct list *settings)
{
	for (size_t i = 0; settings != NULL && i < settings->count; i++) {
		if (strchr(settings->items[i], '=') != NULL)
			putenv(settings->items[i]);
		else
			unsetenv(settings->items[i]);
	}
}

void program_exec(char *const *argv)
{
	execvp(argv[0], argv);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv[0]);
	_exit(CHILD_CANNOT_RUN);
}

int program_run(char *const *argv)
{
	pid_t pid = fork();
	int status;

	if (pid == 0)
		program_exec(argv);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return CHILD_CANNOT_RUN;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *program_find(const char *name)
{
	AUTO_LIST struct list directories = list_of(getenv("PATH"), ":");

	if (strchr(name, '/') != NULL)
		return access(name, X_OK) == 0 ? string_copy(name) : NULL;
	list_split(&directories, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", ":");
	for (size_t i = 0; i < directories.count; i++) {
		AUTO_FREE char *path = string_format("%s/%s", directories.items[i], name);

		if (access(path, X_OK) == 0)
			return string_copy(path);
	}
	return NULL;
}

void streams_redirect(int fd)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing > STDERR_FILENO) {
		dup2(nothing, STDIN_FILENO);
		close(nothing);
	}
	if (fd >= 0) {
		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
	}
}

bool child_fork(struct child *child, int64_t timeout_ms)
{
	int ends[2] = {-1, -1};
	pid_t pid;

	child_free(child);
	fflush(NULL);
	pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	if (pid == 0) {
		setpgid(0, 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		streams_redirect(ends[1]);
		signals_reset();
		return true;
	}
	descriptor_close(&ends[1]);
	if (pid < 0) {
		buffer_printf(&child->output, "cannot start a process: %m");
		child->status = SIGKILL;
		descriptor_close(&ends[0]);
		return false;
	}
	setpgid(pid, pid);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	child->pid = pid;
	child->fd = ends[0];
	child->deadline_ms = clock_deadline(clock_now_ms(), timeout_ms);
	child->output_limit = DEFAULT_OUTPUT_LIMIT;
	return false;
}

void child_start(struct child *child, char *const *argv, const struct list *settings,
		 int64_t timeout_ms)
{
	if (child_fork(child, timeout_ms)) {
		environment_apply(settings);
		program_exec(argv);
	}
}

void child_read(struct child *child)
{
	char chunk[4096];

	for (int i = 0; i < READS_AT_ONCE && child->fd >= 0; i++) {
		ssize_t length = read(child->fd, chunk, sizeof(chunk));

		if (length < 0 && errno == EAGAIN)
			return;
		if (length <= 0)
			descriptor_close(&child->fd);
		else if (child->output.length < child->output_limit)
			buffer_append(&child->output, chunk, (size_t)length);
	}
}

void child_claim(struct child *child, pid_t pid, int status)
{
	if (child->pid == 0 || child->pid != pid)
		return;
	child_read(child);
	descriptor_close(&child->fd);
	buffer_trim_end(&child->output);
	child->pid = 0;
	child->status = status;
}

/* A late child counts as ended at once: one stuck on a dead NFS server may never be reaped. */
void child_enforce(struct child *child, int64_t now_ms)
{
	if (child->pid == 0 || now_ms < child->deadline_ms)
		return;
	kill(-child->pid, SIGKILL);
	child->timed_out = true;
	child_claim(child, child->pid, SIGKILL);
}

int child_code(const struct child *child)
{
	if (child->timed_out)
		return CHILD_TIMED_OUT;
	return WIFEXITED(child->status) ? WEXITSTATUS(child->status) : CHILD_KILLED;
}

void child_free(struct child *child)
{
	if (child->pid > 0)
		kill(-child->pid, SIGKILL);
	descriptor_close(&child->fd);
	buffer_free(&child->output);
	*child = CHILD_NONE;
}

int child_wait(struct child *child)
{
	pid_t pid = child->pid;
	AUTO_CLOSE int ended = pid > 0 ? pidfd_open(pid, 0) : -1;

	child->output_limit = BLOCKING_OUTPUT_LIMIT;
	while (child->pid > 0) {
		struct pollfd fds[] = {{child->fd, POLLIN, 0}, {ended, POLLIN, 0}};
		int status = 0;

		/* Without pidfd_open(), which a seccomp profile may deny, look often. */
		poll(fds, COUNT_OF(fds), ended >= 0 ? clock_timeout(child->deadline_ms) : 1);
		child_read(child);
		if (waitpid(pid, &status, WNOHANG) != 0)
			child_claim(child, pid, status);
		child_enforce(child, clock_now_ms());
	}
	return child_code(child);
}

int child_run(const char *const *argv, const struct list *settings, int64_t timeout_ms,
	      struct buffer *output)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	int code;

	child_start(&child, (char *const *)argv, settings, timeout_ms);
	code = child_wait(&child);
	buffer_append(output, child.output.data, child.output.length);
	return code;
}
