/* What both ends of slurm-link take from their own container. */
#include "hook/link/local.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hook/common/link_client.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/sockets.h"
#include "lib/protocol/launch.h"

#define WAKE_PATH LINK_DIRECTORY "/" LINK_WAKE_NAME

int local_open(struct local *local, mode_t wake_mode, struct child **children, struct buffer *error)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	*local = (struct local){.signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
				.woken = true,
				.children = children};
	unlink(WAKE_PATH);
	if (local->signal_fd < 0 || mkfifo(WAKE_PATH, 0600) < 0 ||
	    chmod(WAKE_PATH, wake_mode) < 0 ||
	    (local->wake_fd = open(WAKE_PATH, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0 ||
	    (local->listener = socket_bind(LINK_SOCKET, SOCK_STREAM, 0600)) < 0 ||
	    listen(local->listener, SOMAXCONN) < 0)
		return buffer_line(error, "cannot set up " LINK_DIRECTORY ": %m");
	file_write_fd(LAUNCH_READY_FD, "\n", 1);
	close(LAUNCH_READY_FD);
	return 0;
}

static void on_wake(void *context)
{
	struct local *local = context;
	char bytes[4096];

	local->woken |= read(local->wake_fd, bytes, sizeof(bytes)) > 0;
}

static void on_signal(void *context)
{
	struct local *local = context;
	struct signalfd_siginfo ignored;
	int status;
	pid_t pid;

	while (read(local->signal_fd, &ignored, sizeof(ignored)) > 0)
		continue;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (struct child **child = local->children; *child != NULL; child++)
			child_claim(*child, pid, status);
}

static void on_readable(void *context)
{
	struct local_call *call = context;

	if (file_read_fd(call->fd, &call->request) == 0)
		call->complete = true;
	else if (errno != EAGAIN)
		descriptor_close(&call->fd);
}

static void on_writable(void *context)
{
	struct local_call *call = context;
	ssize_t sent = send(call->fd, call->reply.data, call->reply.length, MSG_NOSIGNAL);

	if (sent > 0)
		buffer_drop_front(&call->reply, (size_t)sent);
	if (call->reply.length == 0 || (sent < 0 && errno != EAGAIN))
		descriptor_close(&call->fd);
}

static void on_connection(void *context)
{
	struct local *local = context;
	int fd = accept4(local->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct local_call *call;

	if (fd < 0)
		return;
	call = *ARRAY_PUSH(local->items, local->count) = memory_zeroed(sizeof(*call));
	call->fd = fd;
	on_readable(call);
}

void local_poll(struct local *local, struct poller *poller)
{
	size_t kept = 0;

	FOR_EACH(struct local_call, call, local) {
		if (call->fd < 0) {
			buffer_free(&call->request);
			buffer_free(&call->reply);
			free(call);
			continue;
		}
		local->items[kept++] = call;
		if (!call->complete)
			poller_add(poller, call->fd, POLLIN, on_readable, call);
		else if (call->reply.length > 0)
			poller_add(poller, call->fd, POLLOUT, on_writable, call);
	}
	local->count = kept;
	for (struct child **child = local->children; *child != NULL; child++)
		poller_add_child(poller, *child);
	poller_add(poller, local->signal_fd, POLLIN, on_signal, local);
	poller_add(poller, local->woken ? -1 : local->wake_fd, POLLIN, on_wake, local);
	poller_add(poller, local->listener, POLLIN, on_connection, local);
}

struct local_call *local_next_call(struct local *local)
{
	FOR_EACH(struct local_call, call, local) {
		if (!call->complete || call->taken)
			continue;
		call->taken = true;
		return call;
	}
	return NULL;
}

void local_reply(struct local_call *call, const struct buffer *reply)
{
	if (reply != NULL)
		buffer_append(&call->reply, reply->data, reply->length);
	record_put(&call->reply, "end", "");
	call->ticket = 0;
	on_writable(call);
}

bool local_fork(struct child *child, int64_t timeout_ms)
{
	if (!child_fork(child, timeout_ms)) {
		child->output_limit = FILE_SIZE_LIMIT;
		/* local_collect() goes by this, so it is set even if there is no child. */
		child->deadline_ms = clock_now_ms() + timeout_ms;
		return false;
	}
	close_range(STDERR_FILENO + 1, ~0U, 0);
	return true;
}

/* The NUL parts the record from any message that was printed before. */
void local_finish(const struct buffer *record)
{
	file_write_fd(STDOUT_FILENO, "", 1);
	_exit(file_write_fd(STDOUT_FILENO, record->data, record->length) < 0);
}

bool local_collect(struct child *child, struct buffer *record)
{
	child_enforce(child, clock_now_ms());
	if (child->pid != 0 || child->deadline_ms == 0)
		return false;
	if (child_code(child) == 0)
		buffer_append(record, child->output.data, child->output.length);
	child_free(child);
	return true;
}
