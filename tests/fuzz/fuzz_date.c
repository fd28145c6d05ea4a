/* Dates and lengths of time: a moment reads the same in the form that we print it in. */
#include "fuzz.h"

#include "hook/maintenance/span.h"
#include "hook/maintenance/zone.h"

enum { LONGEST_SPAN_S = 366 * 86400 };

static bool read_moment(const char *text, const char *zone, int64_t *moment_s)
{
	AUTO_BUFFER struct buffer error = {0};
	struct date date;

	return accepted(date_parse(text, &date, &error), &error) &&
	       accepted(zone_resolve(&date, zone, moment_s, &error), &error);
}

static void fuzz(const struct buffer *input)
{
	AUTO_BUFFER struct buffer error = {0};
	int64_t span_s, moment_s, again_s;

	if (accepted(span_parse(input->data, &span_s, &error), &error))
		REQUIRE(span_s >= 1 && span_s <= LONGEST_SPAN_S);
	if (read_moment(input->data, "America/Chicago", &moment_s)) {
		AUTO_FREE char *printed = zone_describe(moment_s);

		/* An offset may carry it out of the years that can be written. */
		if (read_moment(printed, NULL, &again_s))
			REQUIRE(again_s == moment_s);
	}
}
