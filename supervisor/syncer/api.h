/* Requests to the Kubernetes API server, as the pod's service account. */
#pragma once

#include "syncer/http.h"

struct json_object;

/* Fails outside a pod that has a token. */
int api_open(struct buffer *error);
const char *api_namespace(void);
/* These take a path, such as /api/v1/nodes, for the request's `url`. */
void api_start(struct http_call *call, struct http_request request);
/* Sends `body`, which it frees, and waits for the reply. */
void api_send(struct http_call *call, const char *method, const char *path,
	      const char *content_type, struct json_object *body);
/* Why a call has failed, in the API server's words if it has answered. The caller frees it. */
char *api_explain(const struct http_call *call);
