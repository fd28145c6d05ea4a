/* Calling an init through its control socket. */
#include "lib/protocol/control.h"

#include <sys/socket.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"

int control_call(const char *run_directory, const struct buffer *request, int timeout_s,
		 struct buffer *reply)
{
	const struct timeval timeout = {.tv_sec = timeout_s};
	AUTO_FREE char *path = path_join(run_directory, CONTROL_SOCKET_NAME);
	AUTO_CLOSE int fd = socket_connect(path, SOCK_STREAM);
	int code;

	if (fd < 0)
		return CONTROL_ABSENT;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	if (send(fd, request->data, request->length, MSG_NOSIGNAL) < 0 ||
	    shutdown(fd, SHUT_WR) < 0 || file_read_fd(fd, reply) < 0 || reply->length == 0)
		return CONTROL_SILENT;
	code = reply->data[0] - '0';
	buffer_drop_front(reply, 1);
	return code;
}

int control_ask(const char *command, int timeout_s, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "command", command);
	return control_call(paths_runtime(), &request, timeout_s, reply);
}

int control_call_about(const char *service, const struct buffer *request, struct buffer *reply)
{
	AUTO_LIST struct list directories = {0};
	int code = CONTROL_ABSENT;

	paths_sidecars(&directories);
	for (size_t i = 0; i < directories.count && code == CONTROL_ABSENT; i++) {
		AUTO_FREE char *path =
			string_format("%s/services/%s", directories.items[i], service);

		if (file_exists(path))
			code = control_call(directories.items[i], request, 0, reply);
	}
	return code;
}
