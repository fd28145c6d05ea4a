/* Relays what a service prints to the log, line by line, and remembers the last lines. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

struct output {
	int fd; /* owned; does not block */
	struct buffer partial;
	struct list recent;
};

void output_relay(struct output *output, const char *source);
/* Also relays a last line that has no newline. */
void output_finish(struct output *output, const char *source);
/* Adds the remembered lines to a message. */
void output_quote(const struct output *output, struct buffer *message);
void output_free(struct output *output);
