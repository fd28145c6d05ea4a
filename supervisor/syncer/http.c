/* HTTP requests. */
#include "syncer/http.h"

#include <curl/curl.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "syncer/options.h"

enum {
	REPLY_LIMIT = 64 << 20,
	CONNECT_TIMEOUT_MS = 5000,
	KEEPALIVE_IDLE_S = 10,
	KEEPALIVE_INTERVAL_S = 2,
	LONGEST_WAIT_MS = 60000,
};

/* Each keeps its connections open for the next call. */
static CURLM *background, *foreground;

static size_t take_reply(char *bytes, size_t size, size_t count, void *context)
{
	struct http_call *call = context;
	long status = 0;
	char *end;

	if (call->reply.length + size * count > REPLY_LIMIT)
		return 0;
	buffer_append(&call->reply, bytes, size * count);
	curl_easy_getinfo(call->handle, CURLINFO_RESPONSE_CODE, &status);
	while (call->on_line != NULL && status == HTTP_OK &&
	       (end = memchr(call->reply.data, '\n', call->reply.length)) != NULL) {
		*end = '\0';
		call->on_line(call->context, call->reply.data);
		buffer_drop_front(&call->reply, (size_t)(end + 1 - call->reply.data));
	}
	return size * count;
}

static void set_connection_options(CURL *handle, const struct http_request *request)
{
	curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(handle, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
	curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
	curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_S);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_S);
	curl_easy_setopt(handle, CURLOPT_CAINFO, request->ca_file);
	curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
}

static void start(CURLM **calls, struct http_call *call, const struct http_request *request)
{
	AUTO_FREE char *type =
		string_format("Content-Type: %s", text_or(request->content_type, ""));
	/* A bare name keeps libcurl from sending that header. */
	const char *headers[] = {type, "Expect:", request->header};
	CURL *handle = curl_easy_init();

	if (options.logs_requests)
		log_info("request: %s %s", request->method, request->url);
	if (*calls == NULL)
		*calls = curl_multi_init();
	http_free(call);
	*call = (struct http_call){HTTP_RUNNING, .handle = handle, .on_line = request->on_line,
				   .context = request->context};
	for (size_t i = 0; i < COUNT_OF(headers) && headers[i] != NULL; i++)
		call->headers = curl_slist_append(call->headers, headers[i]);
	set_connection_options(handle, request);
	curl_easy_setopt(handle, CURLOPT_URL, request->url);
	curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(handle, CURLOPT_USERAGENT, "slurm-init-syncer/" SLURM_INIT_VERSION);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, (struct curl_slist *)call->headers);
	if (request->body != NULL) {
		curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)request->body->length);
		curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, buffer_text(request->body));
	}
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_reply);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, call);
	curl_easy_setopt(handle, CURLOPT_PRIVATE, call);
	curl_multi_add_handle(*calls, handle);
}

static void advance(CURLM *calls, int64_t deadline_ms)
{
	const CURLMsg *message;
	int count;

	curl_multi_poll(calls, NULL, 0,
			clock_timeout(MIN(deadline_ms, clock_now_ms() + LONGEST_WAIT_MS)), NULL);
	curl_multi_perform(calls, &count);
	while ((message = curl_multi_info_read(calls, &count)) != NULL) {
		struct http_call *call = NULL;

		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&call);
		call->state = HTTP_ENDED;
		if (message->data.result == CURLE_OK) {
			curl_easy_getinfo(call->handle, CURLINFO_RESPONSE_CODE, &call->status);
		} else {
			buffer_free(&call->reply);
			buffer_add(&call->reply, curl_easy_strerror(message->data.result));
		}
		curl_multi_remove_handle(calls, call->handle);
	}
}

void http_start(struct http_call *call, const struct http_request *request)
{
	start(&background, call, request);
}

void http_wait(int64_t deadline_ms)
{
	advance(background, deadline_ms);
}

void http_perform(struct http_call *call, const struct http_request *request)
{
	start(&foreground, call, request);
	while (call->state == HTTP_RUNNING)
		advance(foreground, NEVER);
}

const char *http_header(const struct http_call *call, const char *name)
{
	struct curl_header *header = NULL;

	curl_easy_header(call->handle, name, 0, CURLH_HEADER, -1, &header);
	return header != NULL ? header->value : NULL;
}

void http_free(struct http_call *call)
{
	if (call->state == HTTP_RUNNING)
		curl_multi_remove_handle(background, call->handle);
	curl_easy_cleanup(call->handle);
	curl_slist_free_all(call->headers);
	buffer_free(&call->reply);
	*call = (struct http_call){0};
}
