/* Dates as people write them, and their conversion to seconds since the epoch. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

struct date {
	int64_t local_s; /* the local time, in seconds since the epoch as if it were UTC */
	bool has_offset;
	int offset_s;	      /* east of UTC */
	char zone[64];	      /* such as Europe/Berlin, or "" */
	char abbreviation[5]; /* what the zone was called, such as CEST, or "" */
};

/* Depends on neither the clock nor the time zone. On failure, error gets a phrase to follow the
 * text, such as "has no year". */
int date_parse(const char *text, struct date *date, struct buffer *error);

bool zone_exists(const char *name);
/* A date that gives no zone is in default_zone, or in this process's if that is NULL. An hour that
 * the clocks skip or repeat is refused. error is as for date_parse(). */
int zone_resolve(const struct date *date, const char *default_zone, int64_t *moment_s,
		 struct buffer *error);
/* "2031-01-15 09:00 UTC", with seconds if there are any. The caller frees it. */
char *zone_describe(int64_t moment_s);
