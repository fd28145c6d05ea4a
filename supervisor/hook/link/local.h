/* What both ends of slurm-link take from their own container: calls through LINK_SOCKET, which only
 * the service's own uid and root can open; wake-ups; and the ends of their children. */
#pragma once

#include "lib/base/child.h"
#include "lib/base/poller.h"

struct local_call {
	int fd;
	struct buffer request, reply;
	bool complete;	/* the request has been read */
	bool taken;	/* by the service, which will reply */
	int64_t ticket; /* for the service's own use */
};

struct local {
	int listener, wake_fd, signal_fd;
	bool woken; /* the service clears it */
	struct local_call **items;
	size_t count;
	struct child **children; /* which ends with NULL */
};

/* `wake_mode` says who may wake the service. Tells the launcher that it is ready. */
int local_open(struct local *local, mode_t wake_mode, struct child **children,
	       struct buffer *error);
/* Also frees the calls whose replies have been sent. */
void local_poll(struct local *local, struct poller *poller);
/* Returns a complete call that has not been returned before, or NULL. */
struct local_call *local_next_call(struct local *local);
/* The call must not be used after this. `reply` may be NULL. */
void local_reply(struct local_call *call, const struct buffer *reply);
/* As child_fork(), for a child that prints a record with local_finish(). */
bool local_fork(struct child *child, int64_t timeout_ms);
_Noreturn void local_finish(const struct buffer *record);
/* Whether the child has ended since local_fork(). If so, `record` gets what it has printed, which
 * is nothing if it has failed. */
bool local_collect(struct child *child, struct buffer *record);
