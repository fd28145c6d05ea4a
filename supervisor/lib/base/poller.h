/* One iteration of a poll loop: say what to wait for, then wait and dispatch. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

typedef void poller_handler(void *context);

struct poller {
	struct pollfd *fds;
	struct poller_entry *entries;
	size_t count;
	int64_t deadline_ms;
};

#define POLLER_EMPTY ((struct poller){.deadline_ms = INT64_MAX})

/* A negative fd is ignored, and a NULL handler only ends the wait. A handler must not free another
 * handler's context. */
void poller_add(struct poller *poller, int fd, short events, poller_handler *handler,
		void *context);
void poller_wake_at(struct poller *poller, int64_t deadline_ms);
/* Leaves the poller empty. */
void poller_wait(struct poller *poller);

struct child;
/* Collects a child's output and wakes at its deadline. */
void poller_add_child(struct poller *poller, struct child *child);
