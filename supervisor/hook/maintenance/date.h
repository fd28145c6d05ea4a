/* Dates as people write them. Parsing depends on neither the clock nor the time zone. */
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

/* On failure, error gets a phrase to follow the text, such as "has no year". */
int date_parse(const char *text, struct date *date, struct buffer *error);
