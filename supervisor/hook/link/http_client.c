/* A container's end of its connection. */
#include "hook/link/http_client.h"

#include <curl/curl.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "hook/link/protocol.h"
#include "hook/link/seal.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

/* A node that was cut off must find that out within seconds of its return, and at little cost. The
 * kernel's probes do both: 130 bytes every KEEPALIVE_IDLE_S. */
enum {
	KEEPALIVE_IDLE_S = 8,
	KEEPALIVE_INTERVAL_S = 1,
	UNANSWERED_TIMEOUT_MS = 10000,
	CONNECT_TIMEOUT_MS = 5000,
	HTTP_OK = 200,
	HTTP_UNAUTHORIZED = 401,
};

static CURLM *transfers;

static size_t take_reply(char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;

	if (transfer->reply.length + size * count > LINK_REPLY_LIMIT)
		return 0;
	buffer_append(&transfer->reply, bytes, size * count);
	return size * count;
}

static int prepare_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
	const unsigned timeout_ms = UNANSWERED_TIMEOUT_MS;

	(void)context, (void)purpose;
	setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout_ms, sizeof(timeout_ms));
	return CURL_SOCKOPT_OK;
}

char *http_client_seal(const struct buffer *request, struct buffer *error)
{
	char digest[DIGEST_SIZE];

	seal_digest(NULL, request, NULL, digest);
	return seal_make(SEAL_OF_REQUEST, digest, error);
}

static void set_connection_options(CURL *handle)
{
	curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a stalled look-up */
	curl_easy_setopt(handle, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
	curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, 10L);
	curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
	curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)LINK_HOLD_MS + LINK_ANSWER_MS);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_S);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_S);
	curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, prepare_socket);
}

void http_client_send(struct transfer *transfer, const char *server, uid_t slurm_user,
		      const struct buffer *request, const char *seal)
{
	AUTO_FREE char *url = string_format("http://%s" LINK_PATH, server);
	AUTO_FREE char *header = string_format(SEAL_REQUEST_HEADER ": %s", seal);
	/* A bare name keeps libcurl from sending that header. */
	const char *headers[] = {header, "Accept:", "Content-Type:", "Expect:"};
	CURL *handle;

	if (transfers == NULL)
		transfers = curl_multi_init();
	http_client_free(transfer);
	handle = curl_easy_init();
	*transfer = (struct transfer){TRANSFER_RUNNING, .handle = handle, .seal = string_copy(seal),
				      .slurm_user = slurm_user};
	for (size_t i = 0; i < COUNT_OF(headers); i++)
		transfer->headers = curl_slist_append(transfer->headers, headers[i]);
	set_connection_options(handle);
	curl_easy_setopt(handle, CURLOPT_URL, url);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, (struct curl_slist *)transfer->headers);
	curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)request->length);
	curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, request->data);
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_reply);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
	curl_multi_add_handle(transfers, handle);
}

static int check_reply(struct transfer *transfer, struct buffer *why)
{
	char sealed[DIGEST_SIZE], digest[DIGEST_SIZE];
	struct curl_header *seal = NULL;
	long status = 0;

	curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
	transfer->is_unauthorized = status == HTTP_UNAUTHORIZED;
	if (transfer->is_unauthorized)
		return buffer_line(why, "it does not accept this container's %s",
				   seal_is_by_key(transfer->seal) ? "slurm.key"
								  : "munge credential");
	if (status != HTTP_OK)
		return buffer_line(why, "it answers with the HTTP status %ld", status);
	curl_easy_header(transfer->handle, SEAL_REPLY_HEADER, 0, CURLH_HEADER, -1, &seal);
	if (seal_open(SEAL_OF_REPLY, seal != NULL ? seal->value : NULL, transfer->slurm_user,
		      sealed, why) < 0)
		return -1;
	seal_digest(NULL, &transfer->reply, transfer->seal, digest);
	return text_equal(sealed, digest)
		       ? 0
		       : buffer_line(why, "its credential was made for another reply");
}

static void conclude(struct transfer *transfer, CURLcode result)
{
	struct buffer why = {0};
	long cause = 0;

	curl_easy_getinfo(transfer->handle, CURLINFO_OS_ERRNO, &cause);
	if (result == CURLE_OK && check_reply(transfer, &why) == 0) {
		transfer->state = TRANSFER_ANSWERED;
		return;
	}
	transfer->state = result == CURLE_COULDNT_CONNECT && cause == ECONNREFUSED
				  ? TRANSFER_REFUSED
				  : TRANSFER_FAILED;
	if (result != CURLE_OK)
		buffer_add(&why, transfer->state == TRANSFER_REFUSED ? "nothing listens there"
								     : curl_easy_strerror(result));
	buffer_free(&transfer->reply);
	transfer->reply = why;
}

struct transfer *http_client_advance(void)
{
	struct transfer *transfer = NULL;
	const CURLMsg *message;
	int count;

	if (transfers == NULL)
		return NULL;
	if ((message = curl_multi_info_read(transfers, &count)) == NULL) {
		curl_multi_perform(transfers, &count);
		message = curl_multi_info_read(transfers, &count);
	}
	if (message == NULL)
		return NULL;
	curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&transfer);
	conclude(transfer, message->data.result);
	return transfer;
}

void http_client_poll(struct poller *poller)
{
	fd_set reads = {0}, writes = {0}, errors = {0};
	long timeout_ms = -1;
	int highest = -1;

	if (transfers == NULL)
		return;
	curl_multi_fdset(transfers, &reads, &writes, &errors, &highest);
	for (int fd = 0; fd <= highest; fd++)
		if (FD_ISSET(fd, &reads) || FD_ISSET(fd, &writes))
			poller_add(poller, fd,
				   (short)((FD_ISSET(fd, &reads) ? POLLIN : 0) |
					   (FD_ISSET(fd, &writes) ? POLLOUT : 0)),
				   NULL, NULL);
	curl_multi_timeout(transfers, &timeout_ms);
	if (timeout_ms >= 0)
		poller_wake_at(poller, clock_now_ms() + timeout_ms);
}

void http_client_free(struct transfer *transfer)
{
	if (transfer->handle != NULL) {
		curl_multi_remove_handle(transfers, transfer->handle);
		curl_easy_cleanup(transfer->handle);
	}
	curl_slist_free_all(transfer->headers);
	free(transfer->seal);
	buffer_free(&transfer->reply);
	*transfer = (struct transfer){0};
}
