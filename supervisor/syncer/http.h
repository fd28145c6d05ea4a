/* HTTP requests, in the background or at once. The syncer's only user of libcurl. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

struct http_request {
	const char *method, *url;
	const char *header;	   /* one more, or NULL */
	const char *content_type;  /* of the body */
	const struct buffer *body; /* or NULL */
	const char *ca_file;	   /* for https */
	int64_t timeout_ms;
	/* If it is set, this gets each line of a successful reply as it comes. */
	void (*on_line)(void *context, const char *line);
	void *context;
};

enum http_state { HTTP_IDLE, HTTP_RUNNING, HTTP_ENDED };
enum { HTTP_OK = 200, HTTP_CREATED = 201, HTTP_NOT_FOUND = 404 };

/* Zero-initialise it, and do not move it while it runs. */
struct http_call {
	enum http_state state;
	long status;	     /* 0 if there is no whole reply */
	struct buffer reply; /* or why there is none */
	void *handle, *headers;
	void (*on_line)(void *context, const char *line);
	void *context;
};

#define AUTO_HTTP_CALL __attribute__((cleanup(http_free)))

void http_start(struct http_call *call, const struct http_request *request);
/* Returns when a call in the background has made progress, or at the deadline. */
void http_wait(int64_t deadline_ms);
/* Returns when this call has ended. Those in the background stand still meanwhile. */
void http_perform(struct http_call *call, const struct http_request *request);
/* A header of the reply, which the call owns, or NULL. */
const char *http_header(const struct http_call *call, const char *name);
/* Breaks it off if it still runs. */
void http_free(struct http_call *call);
