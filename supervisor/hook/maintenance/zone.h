/* Time zones: from local time to seconds since the epoch. */
#pragma once

#include "hook/maintenance/date.h"

bool zone_exists(const char *name);
/* A date that gives no zone is in default_zone, or in this process's if that is NULL. An hour that
 * the clocks skip or repeat is refused. error is as for date_parse(). */
int zone_resolve(const struct date *date, const char *default_zone, int64_t *moment_s,
		 struct buffer *error);
/* "2031-01-15 09:00 UTC", with seconds if there are any. The caller frees it. */
char *zone_describe(int64_t moment_s);
