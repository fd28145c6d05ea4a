/* One iteration of a poll loop. */
#include "lib/base/poller.h"

#include <stdlib.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"

struct poller_entry {
	poller_handler *handler;
	void *context;
};

void poller_add(struct poller *poller, int fd, short events, poller_handler *handler, void *context)
{
	size_t count = poller->count;

	if (fd < 0)
		return;
	*ARRAY_PUSH(poller->fds, count) = (struct pollfd){.fd = fd, .events = events};
	*ARRAY_PUSH(poller->entries, poller->count) = (struct poller_entry){handler, context};
}

void poller_wake_at(struct poller *poller, int64_t deadline_ms)
{
	poller->deadline_ms = MIN(poller->deadline_ms, deadline_ms);
}

void poller_wait(struct poller *poller)
{
	if (poll(poller->fds, poller->count, clock_timeout(poller->deadline_ms)) > 0)
		for (size_t i = 0; i < poller->count; i++)
			if (poller->fds[i].revents != 0 && poller->entries[i].handler != NULL)
				poller->entries[i].handler(poller->entries[i].context);
	free(poller->fds);
	free(poller->entries);
	*poller = POLLER_EMPTY;
}

static void read_child(void *child)
{
	child_read(child);
}

void poller_add_child(struct poller *poller, struct child *child)
{
	if (child->pid == 0)
		return;
	poller_add(poller, child->fd, POLLIN, read_child, child);
	poller_wake_at(poller, child->deadline_ms);
}
