/* Asking a service whether it answers. The only user of libmunge. */
#include "launch/probe.h"

#include <munge.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launch/program.h"
#include "lib/base/sockets.h"
#include "lib/protocol/launch.h"

/* libmunge would retry a socket that nobody listens on for two seconds, so during a start we
 * connect first. The watchdog does not: munged logs each such connection, which wakes the init. */
static int probe_munge(const char *socket_path, bool starting, struct buffer *error)
{
	AUTO_CLOSE int listening = starting ? socket_connect(socket_path, SOCK_STREAM) : -1;
	AUTO_FREE char *credential = NULL;
	munge_ctx_t context;
	munge_err_t result;

	if (starting && listening < 0)
		return buffer_line(error, "%s: %m", socket_path);
	context = munge_ctx_create();
	result = munge_ctx_set(context, MUNGE_OPT_SOCKET, socket_path);
	if (result == EMUNGE_SUCCESS)
		result = munge_encode(&credential, context, NULL, 0);
	if (result == EMUNGE_SUCCESS)
		result = munge_decode(credential, context, NULL, NULL, NULL, NULL);
	munge_ctx_destroy(context);
	return result == EMUNGE_SUCCESS ? 0 : buffer_line(error, "%s", munge_strerror(result));
}

static bool connects(int family, const void *address, socklen_t length)
{
	AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return fd >= 0 && connect(fd, (const struct sockaddr *)address, length) == 0;
}

static int probe_tcp(uint16_t port, struct buffer *error)
{
	const struct sockaddr_in four = {.sin_family = AF_INET,
					 .sin_port = htons(port),
					 .sin_addr = {htonl(INADDR_LOOPBACK)}};
	const struct sockaddr_in6 six = {
		.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};

	if (connects(AF_INET, &four, sizeof(four)) || connects(AF_INET6, &six, sizeof(six)))
		return 0;
	return buffer_line(error, "nothing listens on port %u", port);
}

static int probe(const struct buffer *launch, enum probe_purpose purpose, struct buffer *error)
{
	const char *munge = record_get(launch, "ready.munge");
	int64_t port = record_get_number(launch, "ready.tcp");
	AUTO_LIST struct list argv = {0};

	if (purpose == PROBE_WATCHDOG)
		record_get_list(launch, "watchdog.exec", &argv);
	if (argv.count == 0) {
		if ((munge != NULL && probe_munge(munge, purpose == PROBE_READINESS, error) < 0) ||
		    (port != 0 && probe_tcp((uint16_t)port, error) < 0))
			return -1;
		record_get_list(launch, "ready.exec", &argv);
	}
	if (argv.count == 0)
		return 0;
	if (program_assume_identity(launch, error) < 0)
		return -1;
	program_exec(argv.items);
}

bool probe_is_declared(const struct buffer *launch)
{
	return record_get(launch, "ready.munge") != NULL ||
	       record_get(launch, "ready.exec") != NULL ||
	       record_get_number(launch, "ready.tcp") != 0;
}

void probe_start(struct child *child, const struct buffer *launch, enum probe_purpose purpose)
{
	struct buffer error = {0};
	int result;

	if (!child_fork(child, record_get_number(launch, "watchdog.timeout")))
		return;
	result = probe(launch, purpose, &error);
	fputs(buffer_text(&error), stderr);
	_exit(result == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
