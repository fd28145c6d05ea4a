/* Asking the running init. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/files.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/sockets.h"
#include "base/text.h"
#include "cli/commands.h"
#include "init/request.h"

enum { PROBE_TIMEOUT_S = 5 };

static bool waits_for_outcome(const char *command)
{
	return !text_equal(command, "status") && !text_equal(command, "ready") &&
	       !text_equal(command, "live");
}

static int exchange(const struct arguments *arguments, struct buffer *reply)
{
	const struct timeval patience = {.tv_sec = PROBE_TIMEOUT_S};
	AUTO_FREE char *path = path_join(paths_runtime(), CONTROL_SOCKET_NAME);
	AUTO_CLOSE int fd = socket_connect(path, SOCK_STREAM);
	AUTO_BUFFER struct buffer request = {0};

	if (fd < 0) {
		log_error("the init is not running here (%s: %m)", path);
		return -1;
	}
	if (!waits_for_outcome(arguments->command))
		setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	record_put(&request, "command", arguments->command);
	record_put(&request, "name", arguments->operand);
	record_put_number(&request, "force", arguments->force);
	if (send(fd, request.data, request.length, MSG_NOSIGNAL) >= 0 && shutdown(fd, SHUT_WR) == 0 &&
	    file_read_fd(fd, reply) == 0 && reply->length > 0)
		return 0;
	log_error("the init did not answer");
	return -1;
}

int client_request(const struct arguments *arguments, struct buffer *reply)
{
	int code;

	if (exchange(arguments, reply) < 0)
		return EXIT_FAILURE;
	code = reply->data[0] - '0';
	buffer_drop_front(reply, 1);
	if (code != EXIT_SUCCESS)
		fprintf(stderr, "%s\n", reply->data);
	return code;
}

int command_ask(const struct arguments *arguments)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = client_request(arguments, &reply);

	if (code == EXIT_SUCCESS && reply.length > 0)
		puts(reply.data);
	return code;
}
