/* Dates and lengths of time: a moment reads the same in the form that we print it in. */
#include "fuzz.h"

#include "hook/maintenance/date.h"
#include "lib/base/duration.h"

static const int64_t TEN_YEARS_MS = INT64_C(3660) * 86400 * 1000;

static bool read_moment(const char *text, const char *zone, int64_t *moment_s)
{
	AUTO_BUFFER struct buffer error = {0};
	struct date date;

	return accepted(date_parse(text, &date, &error), &error) &&
	       accepted(zone_resolve(&date, zone, moment_s, &error), &error);
}

static void fuzz(const struct buffer *input)
{
	int64_t duration_ms, moment_s, again_s;

	if (duration_parse(input->data, 1000, &duration_ms))
		REQUIRE(duration_ms >= 0 && duration_ms <= TEN_YEARS_MS);
	if (read_moment(input->data, "America/Chicago", &moment_s)) {
		AUTO_FREE char *printed = zone_describe(moment_s);

		/* An offset may carry it out of the years that can be written. */
		if (read_moment(printed, NULL, &again_s))
			REQUIRE(again_s == moment_s);
	}
}
