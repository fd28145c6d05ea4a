/* The events of s6 and the launcher: it does not matter where the reads split them. */
#include "fuzz.h"

#include "lib/protocol/s6.h"

static void hear(const struct buffer *input, size_t step, struct buffer *heard)
{
	AUTO_BUFFER struct buffer pending = {0};
	struct s6_event event;

	for (size_t at = 0; at < input->length; at += step) {
		buffer_append(&pending, input->data + at, MIN(step, input->length - at));
		while (s6_event_next(&pending, &event))
			buffer_printf(heard, "%d %d %d %d\n", event.is_report, event.kind,
				      event.first, event.second);
	}
}

static void fuzz(const struct buffer *input)
{
	AUTO_BUFFER struct buffer at_once = {0};
	AUTO_BUFFER struct buffer by_bytes = {0};

	hear(input, input->length, &at_once);
	hear(input, 1, &by_bytes);
	REQUIRE(buffer_equal(&at_once, &by_bytes));
}
