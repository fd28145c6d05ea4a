/* Serves the pages over HTTP. */
#include "metrics/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "metrics/pages.h"

/* One host that leaves its connections open cannot lock the others out. */
enum { CONNECTION_LIMIT = 128, CONNECTIONS_PER_HOST = 32, IDLE_LIMIT_S = 10 };

/* The library's own bind would not say why it failed. */
static int listen_at(const struct sockaddr *address, socklen_t size)
{
	const int yes = 1, no = 0;
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	if (address->sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
	if (bind(fd, address, size) < 0 || listen(fd, SOMAXCONN) < 0)
		descriptor_close(&fd);
	return fd;
}

static int listen_everywhere(uint16_t port)
{
	const struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	const struct sockaddr_in only_four = {.sin_family = AF_INET, .sin_port = htons(port)};
	int fd = listen_at((const struct sockaddr *)&both, sizeof(both));

	if (fd < 0 && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL))
		fd = listen_at((const struct sockaddr *)&only_four, sizeof(only_four));
	return fd;
}

/* This answers on the first call, so the library reads no request body. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct page page = pages_get(method, path);
	struct MHD_Response *response = MHD_create_response_from_buffer(
		page.body.length, page.body.data, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	(void)context, (void)version, (void)upload, (void)upload_size, (void)request;
	buffer_free(&page.body);
	if (response == NULL)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, page.type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, page.status, response);
	MHD_destroy_response(response);
	return result;
}

int server_start(uint16_t port, struct buffer *error)
{
	int fd = listen_everywhere(port);
	struct MHD_OptionItem options[] = {
		{MHD_OPTION_LISTEN_SOCKET, fd, NULL},
		{MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, NULL},
		{MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_PER_HOST, NULL},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S, NULL},
		{MHD_OPTION_END, 0, NULL},
	};

	if (fd < 0)
		return buffer_line(
			error, "cannot listen on port %u: %m; choose another metrics.port", port);
	if (MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, answer, NULL,
			     MHD_OPTION_ARRAY, options, MHD_OPTION_END) == NULL)
		return buffer_line(error, "cannot start the HTTP server: %m");
	return 0;
}
