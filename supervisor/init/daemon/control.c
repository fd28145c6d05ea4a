/* The control socket. */
#include "init/daemon/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "init/daemon/request.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"

enum { CLIENT_LIMIT = 64, REQUEST_LIMIT = 1024, CLIENT_TIMEOUT_MS = 5000, ACCEPTS_AT_ONCE = 16 };

enum phase { PHASE_READING, PHASE_SERVING, PHASE_WRITING, PHASE_OVER };

struct client {
	int fd;
	enum phase phase;
	int64_t deadline_ms;
	struct call call;
	struct buffer unsent;
};

int control_open(struct control *control)
{
	AUTO_FREE char *path = path_join(paths_runtime(), CONTROL_SOCKET_NAME);

	*control = (struct control){.fd = socket_bind(path, SOCK_STREAM, 0666)};
	return control->fd < 0 ? -1 : listen(control->fd, SOMAXCONN);
}

static void read_request(struct client *client)
{
	char bytes[REQUEST_LIMIT];
	ssize_t length;

	while ((length = read(client->fd, bytes, sizeof(bytes))) > 0 &&
	       client->call.request.length <= REQUEST_LIMIT)
		buffer_append(&client->call.request, bytes, (size_t)length);
	if (length == 0 && client->call.request.length <= REQUEST_LIMIT) {
		client->phase = PHASE_SERVING;
		client->deadline_ms = NEVER;
	} else if (length >= 0 || errno != EAGAIN) {
		client->phase = PHASE_OVER;
	}
}

static void write_reply(struct client *client)
{
	ssize_t sent = send(client->fd, client->unsent.data, client->unsent.length, MSG_NOSIGNAL);

	if (sent > 0)
		buffer_drop_front(&client->unsent, (size_t)sent);
	if (client->unsent.length == 0 || (sent < 0 && errno != EAGAIN))
		client->phase = PHASE_OVER;
}

static void on_client_ready(void *context)
{
	struct client *client = context;

	if (client->phase == PHASE_READING)
		read_request(client);
	else if (client->phase == PHASE_WRITING)
		write_reply(client);
	else
		client->phase = PHASE_OVER;
}

static void drop_client(struct control *control, size_t index)
{
	struct client *client = control->items[index];

	/* A worker that was forked meanwhile holds the descriptor too. */
	shutdown(client->fd, SHUT_RDWR);
	close(client->fd);
	request_free(&client->call);
	buffer_free(&client->unsent);
	free(client);
	memmove(&control->items[index], &control->items[index + 1],
		(--control->count - index) * sizeof(struct client *));
}

/* Drops the oldest connection of an ordinary user. An admin's goes only for another admin. */
static bool evict_for(struct control *control, bool privileged)
{
	for (size_t i = 0; control->count >= CLIENT_LIMIT && i < control->count; i++)
		if (!control->items[i]->call.privileged)
			drop_client(control, i);
	if (control->count >= CLIENT_LIMIT && privileged)
		drop_client(control, 0);
	return control->count < CLIENT_LIMIT;
}

static void admit(struct control *control, int fd, int64_t now_ms)
{
	struct ucred peer = {.uid = (uid_t)-1};
	socklen_t size = sizeof(peer);
	struct client *client;
	bool privileged;

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	privileged = peer.uid == 0 || peer.uid == geteuid();
	if (!evict_for(control, privileged)) {
		close(fd);
		return;
	}
	client = memory_zeroed(sizeof(*client));
	*client = (struct client){
		.fd = fd, .deadline_ms = now_ms + CLIENT_TIMEOUT_MS, .call.privileged = privileged};
	*ARRAY_PUSH(control->items, control->count) = client;
	read_request(client);
}

static void on_connection(void *context)
{
	((struct control *)context)->has_connection = true;
}

void control_poll(struct control *control, struct poller *poller)
{
	static const short events[] = {
		[PHASE_READING] = POLLIN, [PHASE_WRITING] = POLLOUT, [PHASE_OVER] = 0};

	poller_add(poller, control->fd, POLLIN, on_connection, control);
	FOR_EACH(struct client, client, control) {
		poller_add(poller, client->fd, events[client->phase], on_client_ready, client);
		poller_wake_at(poller, client->deadline_ms);
	}
}

static bool serve(struct client *client, struct init *init, int64_t now_ms)
{
	bool fresh = !client->call.begun;
	int code = request_serve(init, &client->call);

	if (code == REQUEST_PENDING)
		return fresh;
	buffer_printf(&client->unsent, "%d", code);
	buffer_append(&client->unsent, client->call.reply.data, client->call.reply.length);
	client->phase = PHASE_WRITING;
	client->deadline_ms = now_ms + CLIENT_TIMEOUT_MS;
	write_reply(client);
	return false;
}

bool control_advance(struct control *control, struct init *init, int64_t now_ms)
{
	bool begun = false;

	for (int i = 0; control->has_connection && i < ACCEPTS_AT_ONCE; i++) {
		int fd = accept4(control->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0)
			break;
		admit(control, fd, now_ms);
	}
	control->has_connection = false;
	for (size_t i = control->count; i-- > 0;) {
		struct client *client = control->items[i];

		if (client->phase == PHASE_SERVING)
			begun |= serve(client, init, now_ms);
		if (client->phase == PHASE_OVER || now_ms >= client->deadline_ms)
			drop_client(control, i);
	}
	return begun;
}
