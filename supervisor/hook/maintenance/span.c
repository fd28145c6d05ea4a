/* Lengths of time as people write them. */
#include "hook/maintenance/span.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, LONGEST_S = 366 * DAY_S };

static const struct {
	const char *names[6];
	int length_s;
} units[] = {
	{{"s", "sec", "secs", "second", "seconds"}, 1},
	{{"m", "min", "mins", "minute", "minutes"}, 60},
	{{"h", "hr", "hrs", "hour", "hours"}, HOUR_S},
	{{"d", "day", "days"}, DAY_S},
	{{"w", "week", "weeks"}, 7 * DAY_S},
};

static int unit_length_s(const char *word, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(units); i++)
		for (const char *const *name = units[i].names; *name != NULL; name++)
			if (strlen(*name) == length && strncasecmp(*name, word, length) == 0)
				return units[i].length_s;
	return 0;
}

/* These two give a negative number for what they cannot read. */
static double read_units(const char *at)
{
	bool is_iso = *at == 'P', before_t = is_iso;
	double total_s = 0;

	for (at += is_iso; *at != '\0'; at += strspn(at, " ")) {
		size_t letters = 0;
		double amount;
		char *end;
		int unit_s;

		if (before_t && *at == 'T') {
			before_t = false;
			at++;
		}
		amount = strtod(at, &end);
		if (!isdigit((unsigned char)*at) || end != at + strspn(at, DIGITS "."))
			return -1;
		at = end + strspn(end, " ");
		while (isalpha((unsigned char)at[letters]) && !(is_iso && letters == 1))
			letters++;
		unit_s = unit_length_s(at, letters);
		/* Before the T, an M is months. */
		if (unit_s == 0 || (before_t && unit_s < DAY_S))
			return -1;
		total_s += amount * unit_s;
		at += letters + (at[letters] == ',' && at[letters + 1] == ' ');
	}
	return total_s;
}

/* DAYS-HOURS[:MINUTES[:SECONDS]] or HOURS:MINUTES:SECONDS. */
static double read_clock(const char *at)
{
	static const int places_s[] = {DAY_S, HOUR_S, 60, 1};
	bool has_days = strchr(at, '-') != NULL;
	double total_s = 0;

	for (size_t place = !has_days; place < COUNT_OF(places_s); place++) {
		size_t digits = strspn(at, DIGITS);

		if (digits == 0)
			break;
		total_s += strtod(at, NULL) * places_s[place];
		at += digits;
		if (*at == '\0')
			return total_s;
		if (*at++ != (place == 0 ? '-' : ':'))
			break;
	}
	return -1;
}

int span_parse(const char *text, int64_t *span_s, struct buffer *error)
{
	bool is_clock = text[strspn(text, DIGITS ":-")] == '\0';
	double total_s = is_clock ? read_clock(text) : read_units(text);

	/* To Slurm 4:00 is four minutes, and to most people four hours. */
	if (is_clock && total_s >= 0 && strchr(text, '-') == NULL &&
	    strchr(text, ':') == strrchr(text, ':'))
		return buffer_line(error, "is ambiguous: give units, as in 4h or 1h30m");
	if (total_s < 0)
		return buffer_line(error, "is not a length of time such as 4h, 1h30m or 04:00:00");
	if (total_s < 1 || total_s > (double)LONGEST_S)
		return buffer_line(error, "is not between a second and a year");
	*span_s = (int64_t)total_s;
	return 0;
}
