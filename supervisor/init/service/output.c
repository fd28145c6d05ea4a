/* Relays what a service prints to the log. */
#include "init/service/output.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/log.h"

/* A pipe holds 64 KiB, so one call empties it and still cannot be kept busy for ever. */
enum { LINE_LIMIT = 8192, READS_AT_ONCE = 17, RECENT_LINES = 8, RECENT_LINE_LIMIT = 400 };

static void relay_line(struct output *output, const char *line, size_t length)
{
	if (length > 0 && line[length - 1] == '\r')
		length--;
	log_relay(output->source, line, length);
	if (length == 0)
		return;
	if (output->recent.count == RECENT_LINES)
		list_remove(&output->recent, 0);
	list_adopt(&output->recent, string_copy_part(line, MIN(length, RECENT_LINE_LIMIT)));
}

static void relay_whole_lines(struct output *output)
{
	struct buffer *partial = &output->partial;
	size_t done = 0;

	for (;;) {
		const char *line = partial->data + done;
		size_t length = MIN(partial->length - done, LINE_LIMIT);
		const char *newline = memchr(line, '\n', length);

		if (newline == NULL && length < LINE_LIMIT)
			break;
		length = newline != NULL ? (size_t)(newline - line) : length;
		relay_line(output, line, length);
		done += length + (newline != NULL);
	}
	buffer_drop_front(partial, done);
	if (partial->length == 0)
		buffer_free(partial);
}

void output_relay(void *context)
{
	struct output *output = context;
	char chunk[4096];
	ssize_t length;

	for (int i = 0; i < READS_AT_ONCE && (length = read(output->fd, chunk, sizeof(chunk))) > 0;
	     i++) {
		buffer_append(&output->partial, chunk, (size_t)length);
		relay_whole_lines(output);
	}
}

void output_finish(struct output *output)
{
	output_relay(output);
	if (output->partial.length > 0)
		relay_line(output, output->partial.data, output->partial.length);
	buffer_free(&output->partial);
}

void output_quote(const struct output *output, struct buffer *message)
{
	if (output->recent.count > 0)
		buffer_add(message, "; its last output:");
	for (size_t i = 0; i < output->recent.count; i++)
		buffer_printf(message, "\n%s", output->recent.items[i]);
}

void output_free(struct output *output)
{
	descriptor_close(&output->fd);
	buffer_free(&output->partial);
	list_free(&output->recent);
}
