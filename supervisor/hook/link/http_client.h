/* A container's end of its connection. The only user of libcurl. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/poller.h"

enum transfer_state {
	TRANSFER_NONE,
	TRANSFER_RUNNING,
	TRANSFER_ANSWERED, /* with a genuine seal */
	TRANSFER_REFUSED,  /* nothing listens: the controller is stopped, or has no slurm-link */
	TRANSFER_FAILED,
};

/* One request and its reply. Zero-initialise it, and do not move it while it runs. */
struct transfer {
	enum transfer_state state;
	struct buffer reply; /* or why there is none */
	void *handle, *headers;
	char *seal;
	bool is_unauthorized; /* the controller has refused the seal */
	uid_t slurm_user;
};

/* Returns a request's seal, which the caller frees, or NULL. */
char *http_client_seal(const struct buffer *request, struct buffer *error);
/* `server` is "HOST:PORT". The reply must come from root or `slurm_user`. */
void http_client_send(struct transfer *transfer, const char *server, uid_t slurm_user,
		      const struct buffer *request, const char *seal);
/* Moves every transfer on. Returns one that has ended, or NULL; call it until then. */
struct transfer *http_client_advance(void);
void http_client_poll(struct poller *poller);
/* Breaks it off if it still runs. */
void http_client_free(struct transfer *transfer);
