/* The controller's end of the connections. It passes on only requests with a genuine seal, and
 * holds each until it is answered. */
#pragma once

#include <sys/types.h>

#include "hook/link/shared_bundle.h"
#include "lib/base/poller.h"

/* A request that awaits its reply. */
struct exchange;

struct http_handlers {
	void *context;
	/* Returns what to give `closed`, or NULL if it has replied. */
	void *(*request)(void *context, struct exchange *exchange, const struct buffer *body,
			 const char *address);
	/* The client has gone before the reply, and the exchange is freed. */
	void (*closed)(void *context, void *owner);
};

/* A process has one server. */
int http_server_start(uint16_t port, const struct http_handlers *handlers, struct buffer *error);
/* Besides root and this process's own uid. */
void http_server_trust(uid_t slurm_user);
/* Does what is due, and says what to wait for. The handlers are called from here. */
void http_server_advance(void);
void http_server_poll(struct poller *poller);
/* Sends the bundle, unless that is NULL, and then the record. The exchange is gone afterwards. */
void http_server_reply(struct exchange *exchange, struct shared_bundle *bundle,
		       const struct buffer *record, bool then_close);
