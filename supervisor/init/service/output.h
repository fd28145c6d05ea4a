/* Relays what a service prints to the log, line by line, and remembers the last lines. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

struct output {
	int fd;		    /* owned; does not block */
	const char *source; /* its name in the log; not owned */
	struct buffer partial;
	struct list recent;
};

/* Takes a struct output, and so can be a poller_handler. */
void output_relay(void *context);
/* Also relays a last line that has no newline. */
void output_finish(struct output *output);
/* Adds the remembered lines to a message. */
void output_quote(const struct output *output, struct buffer *message);
void output_free(struct output *output);
