/* Lengths of time as people write them. */
#include "lib/base/duration.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/memory.h"

#define DIGITS "0123456789"

enum { SECOND_MS = 1000, MINUTE_MS = 60000, HOUR_MS = 3600000, DAY_MS = 86400000, INVALID = -1 };

static const double LONGEST_MS = 10 * 366.0 * DAY_MS;

static const struct {
	char names[5][8];
	int length_ms;
} units[] = {
	{{"ms"}, 1},
	{{"s", "sec", "secs", "second", "seconds"}, SECOND_MS},
	{{"m", "min", "mins", "minute", "minutes"}, MINUTE_MS},
	{{"h", "hr", "hrs", "hour", "hours"}, HOUR_MS},
	{{"d", "day", "days"}, DAY_MS},
	{{"w", "week", "weeks"}, 7 * DAY_MS},
};

/* 0 if the name is not a unit. */
static int unit_length_ms(const char *name, size_t length)
{
	for (size_t i = 0; length > 0 && i < COUNT_OF(units); i++)
		for (size_t j = 0; j < COUNT_OF(units[i].names); j++)
			if (strlen(units[i].names[j]) == length &&
			    strncasecmp(units[i].names[j], name, length) == 0)
				return units[i].length_ms;
	return 0;
}

/* Amounts with units: "1h30m", "1 day, 12 hours" or "P1DT12H". */
static double read_amounts(const char *text, int64_t bare_unit_ms)
{
	bool is_iso = *text == 'P', before_t = is_iso;
	const char *at = text + is_iso;
	double total_ms = 0;

	do {
		bool is_first = at == text;
		size_t letters = 0;
		int64_t unit_ms;
		double amount;
		char *end;

		if (before_t && *at == 'T') {
			before_t = false;
			at++;
		}
		amount = strtod(at, &end);
		if (!isdigit((unsigned char)*at) || end != at + strspn(at, DIGITS "."))
			return INVALID;
		at = end + strspn(end, " ");
		while (isalpha((unsigned char)at[letters]) && !(is_iso && letters == 1))
			letters++;
		unit_ms = is_first && *at == '\0' ? bare_unit_ms : unit_length_ms(at, letters);
		/* Before the T, an M is months, whose length varies. */
		if (unit_ms == 0 || (before_t && unit_ms < DAY_MS))
			return INVALID;
		total_ms += amount * (double)unit_ms;
		at += letters + (at[letters] == ',' && at[letters + 1] == ' ');
		at += strspn(at, " ");
	} while (*at != '\0');
	return total_ms;
}

/* Slurm's DAYS-HOURS[:MINUTES[:SECONDS]] or HOURS:MINUTES:SECONDS. */
static double read_clock(const char *at)
{
	static const int places_ms[] = {DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
	bool has_days = strchr(at, '-') != NULL;
	double total_ms = 0;

	for (size_t place = !has_days; place < COUNT_OF(places_ms); place++) {
		size_t digits = strspn(at, DIGITS);

		if (digits == 0)
			break;
		total_ms += strtod(at, NULL) * places_ms[place];
		at += digits;
		if (*at == '\0')
			return has_days || places_ms[place] == SECOND_MS ? total_ms : INVALID;
		if (*at++ != (place == 0 ? '-' : ':'))
			break;
	}
	return INVALID;
}

bool duration_parse(const char *text, int64_t unit_ms, int64_t *duration_ms)
{
	bool is_clock = strchr(text, ':') != NULL || strchr(text, '-') != NULL;
	double total_ms = is_clock ? read_clock(text) : read_amounts(text, unit_ms);

	if (total_ms < 0 || total_ms > LONGEST_MS)
		return false;
	/* In floating point, 4.35m comes to a little less than 261000. */
	*duration_ms = (int64_t)(total_ms + 0.001);
	return true;
}
