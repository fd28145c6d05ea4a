/* Requests to the Kubernetes API server. */
#include "syncer/api.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"

enum { WRITE_TIMEOUT_MS = 15000 };

static char *server, *namespace;

int api_open(struct buffer *error)
{
	const char *host = getenv("KUBERNETES_SERVICE_HOST");
	const char *port = text_or(getenv("KUBERNETES_SERVICE_PORT"), "443");

	namespace = file_read_line(ACCOUNT "/namespace");
	if (host == NULL || namespace == NULL)
		return buffer_line(error,
				   "the syncer runs only in a pod with a service account's token");
	server = strchr(host, ':') != NULL ? string_format("https://[%s]:%s", host, port)
					   : string_format("https://%s:%s", host, port);
	return 0;
}

const char *api_namespace(void)
{
	return namespace;
}

/* The kubelet replaces the token from time to time. */
static void call_with(void (*begin)(struct http_call *, const struct http_request *),
		      struct http_call *call, struct http_request request)
{
	AUTO_FREE char *token = file_read_line(ACCOUNT "/token");
	AUTO_FREE char *header = string_format("Authorization: Bearer %s", text_or(token, ""));
	AUTO_FREE char *url = string_format("%s%s", server, request.url);

	request.url = url;
	request.header = header;
	request.ca_file = ACCOUNT "/ca.crt";
	begin(call, &request);
}

void api_start(struct http_call *call, struct http_request request)
{
	call_with(http_start, call, request);
}

void api_send(struct http_call *call, const char *method, const char *path,
	      const char *content_type, struct json_object *body)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, json_object_to_json_string(body));
	json_object_put(body);
	call_with(http_perform, call,
		  (struct http_request){method, path, .content_type = content_type, .body = &text,
					.timeout_ms = WRITE_TIMEOUT_MS});
}

char *api_explain(const struct http_call *call)
{
	struct json_object *status = json_tokener_parse(buffer_text(&call->reply));
	const char *message = json_text_at(status, "/message");
	char *why = message != NULL	? string_copy(message)
		    : call->status == 0 ? string_copy(buffer_text(&call->reply))
					: string_format("HTTP status %ld", call->status);

	json_object_put(status);
	return why;
}
