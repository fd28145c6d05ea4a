/* The service slurm-syncer: the controller's end of the syncer's connection. Each request has a
 * thread, which asks Slurm until there is news, since Slurm has no event for a job's start. */
#include <microhttpd.h>
#include <poll.h>
#include <pthread.h>
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/standby.h"
#include "hook/common/syncer_key.h"
#include "hook/link/ends.h"
#include "hook/link/syncer_orders.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/listener.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"
#include "lib/protocol/syncer.h"

enum {
	CONNECTION_LIMIT = 32,
	CONNECTIONS_PER_HOST = 8,
	IDLE_LIMIT_S = 120,
	SHORTEST_PAUSE_MS = 1000,
	LONGEST_PAUSE_MS = 10000,
	PAUSE_FOR_EACH_MS_ASKED = 4, /* so that a large cluster is asked less often */
	CLOCK_SKEW_S = 300,
	MICROSECONDS = 1000000,
};

/* The lock covers Slurm's clients, and when the latest orders were sent, in microseconds. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t latest_sent;

/* One look at Slurm. Only the latest orders count, so a copy of earlier ones has no effect. */
static unsigned look(const struct buffer *request, bool is_first, struct buffer *reply)
{
	int64_t sent = record_get_number(request, "sent");
	AUTO_BUFFER struct buffer error = {0};

	if (!standby_holds_lock()) {
		buffer_add(reply, "it is not in control");
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	if (record_get(request, "orders") != NULL) {
		if (is_first ? sent <= latest_sent : sent != latest_sent) {
			buffer_add(reply, "it has later orders, perhaps from another syncer");
			return MHD_HTTP_CONFLICT;
		}
		latest_sent = sent;
	}
	if (syncer_orders_carry_out(request, reply, &error) < 0) {
		buffer_copy(reply, &error);
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	if (error.length > 0)
		fprintf(stderr, "%s\n", error.data);
	return MHD_HTTP_OK;
}

/* Ends early if the client has gone, as the syncer does when it has new orders. */
static unsigned await_news(int client_fd, const struct buffer *request, struct buffer *reply)
{
	int64_t end_ms = clock_now_ms() + SYNCER_HOLD_MS;
	char digest[SHA256_DIGEST_STRING_LENGTH];

	for (bool is_first = true;; is_first = false) {
		int64_t began_ms = clock_now_ms(), pause_ms;
		unsigned status;

		buffer_free(reply);
		pthread_mutex_lock(&lock);
		status = look(request, is_first, reply);
		pthread_mutex_unlock(&lock);
		if (status != MHD_HTTP_OK)
			return status;
		SHA256Data((const uint8_t *)buffer_text(reply), reply->length, digest);
		record_put(reply, "digest", digest);
		pause_ms = (clock_now_ms() - began_ms) * PAUSE_FOR_EACH_MS_ASKED;
		pause_ms = MAX(MIN(pause_ms, LONGEST_PAUSE_MS), SHORTEST_PAUSE_MS);
		if (!text_equal(digest, record_get(request, "seen")) || clock_now_ms() >= end_ms ||
		    poll(&(struct pollfd){client_fd, POLLRDHUP, 0}, 1, (int)pause_ms) > 0)
			return status;
	}
}

static enum MHD_Result serve(struct MHD_Connection *connection, const struct buffer *request)
{
	const char *given =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, SYNCER_MAC_HEADER);
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer reply = {0};
	unsigned status = MHD_HTTP_UNAUTHORIZED;
	struct MHD_Response *response;
	char mac[SYNCER_MAC_SIZE];
	enum MHD_Result result;

	if (syncer_read_key(SYNCER_DIRECTORY, &key, NULL) < 0 ||
	    !syncer_mac_matches(&key, NULL, request, given))
		buffer_add(&reply, "it has another " SYNCER_KEY_FILE);
	else if (llabs(time(NULL) - record_get_number(request, "sent") / MICROSECONDS) >
		 CLOCK_SKEW_S)
		buffer_add(&reply, "its clock is more than 5 minutes from the syncer's");
	else
		status = await_news(fd, request, &reply);
	response = MHD_create_response_from_buffer(reply.length, reply.data, MHD_RESPMEM_MUST_COPY);
	if (response == NULL)
		return MHD_NO;
	if (status == MHD_HTTP_OK) {
		syncer_mac(&key, given, &reply, mac);
		MHD_add_response_header(response, SYNCER_MAC_HEADER, mac);
	}
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* The library calls this for the headers, for each part of the body, and once more at the end. */
static enum MHD_Result receive(void *context, struct MHD_Connection *connection, const char *path,
			       const char *method, const char *version, const char *upload,
			       size_t *upload_size, void **state)
{
	struct buffer *request = *state;

	(void)context, (void)version;
	if (request == NULL) {
		*state = memory_zeroed(sizeof(*request));
		return text_equal(method, "POST") && text_equal(path, SYNCER_PATH) ? MHD_YES
										   : MHD_NO;
	}
	if (*upload_size == 0)
		return serve(connection, request);
	buffer_append(request, upload, *upload_size);
	*upload_size = 0;
	return request->length <= SYNCER_MESSAGE_LIMIT ? MHD_YES : MHD_NO;
}

static void forget(void *context, struct MHD_Connection *connection, void **state,
		   enum MHD_RequestTerminationCode why)
{
	(void)context, (void)connection, (void)why;
	if (*state != NULL)
		buffer_free(*state);
	free(*state);
	*state = NULL;
}

void syncer_server_run(uint16_t port, struct buffer *error)
{
	int fd = listener_open(port);

	if (fd < 0) {
		buffer_line(error, "cannot listen on port %u: %m; choose another syncer.port",
			    port);
		return;
	}
	if (MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, port,
			     NULL, NULL, receive, NULL, MHD_OPTION_LISTEN_SOCKET, fd,
			     MHD_OPTION_NOTIFY_COMPLETED, forget, NULL, MHD_OPTION_CONNECTION_LIMIT,
			     CONNECTION_LIMIT, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
			     CONNECTIONS_PER_HOST, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S,
			     MHD_OPTION_END) == NULL) {
		buffer_line(error, "cannot start the HTTP server: %m");
		return;
	}
	file_write_fd(LAUNCH_READY_FD, "\n", 1);
	close(LAUNCH_READY_FD);
	for (;;)
		pause();
}
