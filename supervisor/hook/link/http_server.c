/* The controller's end of the connections. */
#include "hook/link/http_server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "hook/link/protocol.h"
#include "hook/link/seal.h"
#include "lib/base/clock.h"
#include "lib/base/listener.h"
#include "lib/base/text.h"

enum {
	CONNECTION_LIMIT = 20000,
	/* A stranger is a connection that has not shown a genuine seal. When there are too many,
	 * the oldest is closed, so strangers cannot keep out a node, which shows its seal at once.
	 */
	STRANGER_LIMIT = 4096,
	STRANGER_TIMEOUT_MS = 5000,
	CONNECTION_MEMORY = 4096, /* which also limits the headers */
	IDLE_TIMEOUT_S = 20,
	KEEPALIVE_IDLE_S = 60,
	KEEPALIVE_INTERVAL_S = 2,
	KEEPALIVE_PROBES = 3,
	COMPLAINT_INTERVAL_MS = 60000,
	EVENTS_AT_ONCE = 256,
};

/* One for each connection. */
struct exchange {
	struct MHD_Connection *connection;
	int fd;
	int64_t opened_ms;
	bool is_stranger;
	TAILQ_ENTRY(exchange) among_strangers;
	/* Of the request in progress. */
	char *seal;
	char digest[DIGEST_SIZE];
	struct buffer body;
	void *owner;
	bool delivered, held;
	struct MHD_Response *reply;
	struct buffer reply_record;
};

static struct {
	struct MHD_Daemon *daemon;
	struct http_handlers handlers;
	int hangups; /* libmicrohttpd does not watch a connection that is held */
	uid_t slurm_user;
	TAILQ_HEAD(, exchange) strangers;
	size_t stranger_count;
	int64_t complain_at_ms;
} server;

static void forget_stranger(struct exchange *exchange)
{
	if (!exchange->is_stranger)
		return;
	TAILQ_REMOVE(&server.strangers, exchange, among_strangers);
	server.stranger_count--;
	exchange->is_stranger = false;
}

static void close_old_strangers(void)
{
	struct exchange *oldest;

	while ((oldest = TAILQ_FIRST(&server.strangers)) != NULL &&
	       (server.stranger_count > STRANGER_LIMIT ||
		clock_now_ms() >= oldest->opened_ms + STRANGER_TIMEOUT_MS)) {
		shutdown(oldest->fd, SHUT_RDWR);
		forget_stranger(oldest);
	}
}

static void set_option(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
			  enum MHD_ConnectionNotificationCode event)
{
	struct exchange *exchange = *slot;

	(void)context;
	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		forget_stranger(exchange);
		free(exchange);
		return;
	}
	exchange = *slot = memory_zeroed(sizeof(*exchange));
	exchange->connection = connection;
	exchange->fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	exchange->opened_ms = clock_now_ms();
	exchange->is_stranger = true;
	TAILQ_INSERT_TAIL(&server.strangers, exchange, among_strangers);
	server.stranger_count++;
	set_option(exchange->fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(exchange->fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
	set_option(exchange->fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S);
	set_option(exchange->fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **slot,
			   enum MHD_RequestTerminationCode how)
{
	struct exchange *exchange = *slot;

	(void)context, (void)connection, (void)how;
	if (exchange == NULL)
		return;
	if (exchange->reply != NULL)
		MHD_destroy_response(exchange->reply);
	exchange->reply = NULL;
	exchange->delivered = false;
	string_replace(&exchange->seal, NULL);
	buffer_free(&exchange->body);
	buffer_free(&exchange->reply_record);
}

/* The caller frees it. */
static char *address_of(const struct exchange *exchange)
{
	struct sockaddr_storage peer;
	socklen_t size = sizeof(peer);
	char text[NI_MAXHOST] = "";

	if (getpeername(exchange->fd, (struct sockaddr *)&peer, &size) == 0)
		getnameinfo((struct sockaddr *)&peer, size, text, sizeof(text), NULL, 0,
			    NI_NUMERICHOST);
	return string_copy(text + (text_starts(text, "::ffff:") ? strlen("::ffff:") : 0));
}

static enum MHD_Result refuse(const struct exchange *exchange, unsigned status, const char *why)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
	enum MHD_Result result;

	if (clock_now_ms() >= server.complain_at_ms) {
		AUTO_FREE char *address = address_of(exchange);

		fprintf(stderr, "refused a request from %s: %s; more are not logged for a minute\n",
			address, why);
		server.complain_at_ms = clock_now_ms() + COMPLAINT_INTERVAL_MS;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	result = MHD_queue_response(exchange->connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* No byte of a body is kept before its seal has been opened. */
static enum MHD_Result admit(struct exchange *exchange, const char *method, const char *path)
{
	const char *seal = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND,
						       SEAL_REQUEST_HEADER);
	AUTO_BUFFER struct buffer why = {0};

	if (seal_open(SEAL_OF_REQUEST, seal, geteuid() != 0 ? geteuid() : server.slurm_user,
		      exchange->digest, &why) < 0)
		return refuse(exchange, MHD_HTTP_UNAUTHORIZED, why.data);
	if (!text_equal(method, MHD_HTTP_METHOD_POST) || !text_equal(path, LINK_PATH))
		return refuse(exchange, MHD_HTTP_NOT_FOUND, "it is not a POST to " LINK_PATH);
	exchange->seal = string_copy(seal);
	return MHD_YES;
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
	return exchange->reply != NULL
		       ? MHD_queue_response(exchange->connection, MHD_HTTP_OK, exchange->reply)
		       : MHD_NO;
}

static enum MHD_Result deliver(struct exchange *exchange)
{
	struct epoll_event hangup = {.events = EPOLLRDHUP, .data.ptr = exchange};
	AUTO_FREE char *address = address_of(exchange);
	char digest[DIGEST_SIZE];

	seal_digest(NULL, &exchange->body, NULL, digest);
	if (!text_equal(digest, exchange->digest))
		return refuse(exchange, MHD_HTTP_UNAUTHORIZED,
			      "its credential was made for another message");
	forget_stranger(exchange);
	exchange->delivered = true;
	exchange->owner = server.handlers.request(server.handlers.context, exchange,
						  &exchange->body, address);
	if (exchange->owner == NULL)
		return send_reply(exchange);
	exchange->held = true;
	epoll_ctl(server.hangups, EPOLL_CTL_ADD, exchange->fd, &hangup);
	MHD_suspend_connection(exchange->connection);
	return MHD_YES;
}

/* It is called for the headers, for each piece of the body, at its end, and after the hold. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **slot)
{
	struct exchange *exchange = *slot;

	(void)context, (void)version;
	if (exchange == NULL) {
		*slot = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				->socket_context;
		return admit(*slot, method, path);
	}
	if (*piece_size == 0)
		return exchange->delivered ? send_reply(exchange) : deliver(exchange);
	if (exchange->body.length + *piece_size > LINK_REQUEST_LIMIT)
		return MHD_NO;
	buffer_append(&exchange->body, piece, *piece_size);
	*piece_size = 0;
	return MHD_YES;
}

static void release(struct exchange *exchange)
{
	if (!exchange->held)
		return;
	exchange->held = false;
	epoll_ctl(server.hangups, EPOLL_CTL_DEL, exchange->fd, NULL);
	MHD_resume_connection(exchange->connection);
}

/* If no seal can be made, the connection is closed instead. */
void http_server_reply(struct exchange *exchange, struct shared_bundle *bundle,
		       const struct buffer *record, bool then_close)
{
	struct MHD_IoVec parts[2] = {0};
	AUTO_FREE char *seal = NULL;
	char digest[DIGEST_SIZE];

	seal_digest(bundle != NULL ? &bundle->hashed : NULL, record, exchange->seal, digest);
	seal_choose(seal_is_by_key(exchange->seal), NULL);
	seal = seal_make(SEAL_OF_REPLY, digest, NULL);
	buffer_append(&exchange->reply_record, record->data, record->length);
	if (bundle != NULL)
		parts[0] = (struct MHD_IoVec){bundle->files.data, bundle->files.length};
	parts[1] = (struct MHD_IoVec){exchange->reply_record.data, record->length};
	if (seal != NULL)
		exchange->reply = MHD_create_response_from_iovec(parts, COUNT_OF(parts),
								 shared_bundle_release, bundle);
	if (exchange->reply != NULL) {
		if (bundle != NULL)
			bundle->users++;
		MHD_add_response_header(exchange->reply, SEAL_REPLY_HEADER, seal);
		if (then_close)
			MHD_add_response_header(exchange->reply, MHD_HTTP_HEADER_CONNECTION,
						"close");
	}
	release(exchange);
}

int http_server_start(uint16_t port, const struct http_handlers *handlers, struct buffer *error)
{
	int fd = listener_open(port);

	if (fd < 0)
		return buffer_line(error, "cannot listen on port %u: %m; choose another link.port",
				   port);
	server.handlers = *handlers;
	server.hangups = epoll_create1(EPOLL_CLOEXEC);
	TAILQ_INIT(&server.strangers);
	server.daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_SUPPRESS_DATE_NO_CLOCK, port,
		NULL, NULL, on_request, NULL, MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL, MHD_OPTION_NOTIFY_COMPLETED,
		on_request_end, NULL, MHD_OPTION_END);
	if (server.daemon == NULL || server.hangups < 0)
		return buffer_line(error, "cannot start the HTTP server: %m");
	return 0;
}

void http_server_trust(uid_t slurm_user)
{
	server.slurm_user = slurm_user;
}

void http_server_advance(void)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(server.hangups, events, EVENTS_AT_ONCE, 0);

	for (int i = 0; i < count; i++) {
		struct exchange *exchange = events[i].data.ptr;

		server.handlers.closed(server.handlers.context, exchange->owner);
		release(exchange);
	}
	MHD_run(server.daemon);
	close_old_strangers();
}

void http_server_poll(struct poller *poller)
{
	const struct exchange *oldest = TAILQ_FIRST(&server.strangers);
	MHD_UNSIGNED_LONG_LONG timeout_ms;

	poller_add(poller, MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
		   POLLIN, NULL, NULL);
	poller_add(poller, server.hangups, POLLIN, NULL, NULL);
	if (MHD_get_timeout(server.daemon, &timeout_ms) == MHD_YES)
		poller_wake_at(poller, clock_now_ms() + (int64_t)timeout_ms);
	if (oldest != NULL)
		poller_wake_at(poller, oldest->opened_ms + STRANGER_TIMEOUT_MS);
}
