/* Time zones, as the C library knows them. */
#include "hook/maintenance/zone.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

enum { DAY_S = 86400 };

/* The C library takes a name that it does not know for UTC, in silence. */
bool zone_exists(const char *name)
{
	AUTO_FREE char *path = path_join("/usr/share/zoneinfo", name);
	AUTO_BUFFER struct buffer content = {0};

	return text_equal(name, "UTC") ||
	       (strchr(name, '.') == NULL && *name != '/' && file_read(path, &content) == 0 &&
		text_starts(buffer_text(&content), "TZif"));
}

static void enter_zone(const char *name)
{
	if (name != NULL)
		setenv("TZ", name, 1);
	else
		unsetenv("TZ");
	tzset();
}

static struct tm local(int64_t moment_s)
{
	struct tm fields = {0};

	localtime_r(&(time_t){moment_s}, &fields);
	return fields;
}

/* The offset in force is that of the day before or of the day after. Returns how many fit. */
static int count_moments(const struct date *date, int64_t *moment_s)
{
	const long offsets_s[] = {local(date->local_s - DAY_S).tm_gmtoff,
				  local(date->local_s + DAY_S).tm_gmtoff};
	int count = 0;

	for (int i = 0; i < (offsets_s[0] == offsets_s[1] ? 1 : 2); i++) {
		struct tm then = local(date->local_s - offsets_s[i]);

		if (then.tm_gmtoff != offsets_s[i] ||
		    (date->has_offset && date->offset_s != offsets_s[i]) ||
		    (date->abbreviation[0] != '\0' &&
		     !text_equal(date->abbreviation, then.tm_zone)))
			continue;
		*moment_s = date->local_s - offsets_s[i];
		count++;
	}
	return count;
}

int zone_resolve(const struct date *date, const char *default_zone, int64_t *moment_s,
		 struct buffer *error)
{
	AUTO_FREE char *own_zone = string_copy(getenv("TZ"));
	const char *zone = date->zone[0] != '\0' ? date->zone : default_zone;
	int count;

	*moment_s = date->local_s - date->offset_s;
	if (date->has_offset && date->zone[0] == '\0')
		return 0;
	if (zone != NULL && !zone_exists(zone))
		return buffer_line(error, "is in the unknown time zone %s", zone);
	enter_zone(zone != NULL ? zone : own_zone);
	count = count_moments(date, moment_s);
	enter_zone(own_zone);
	if (count > 1)
		return buffer_line(error,
				   "is ambiguous: it comes twice, as the clocks go back; add "
				   "an offset such as +02:00");
	if (count == 0 && (date->has_offset || date->abbreviation[0] != '\0'))
		return buffer_line(error,
				   "is ambiguous: %s is not on that time then; give the zone's "
				   "name alone, or an offset alone",
				   zone);
	return count == 0 ? buffer_line(error, "does not exist: the clocks go forward over it") : 0;
}

char *zone_describe(int64_t moment_s)
{
	char text[64] = "";
	struct tm fields = {0};

	gmtime_r(&(time_t){moment_s}, &fields);
	strftime(text, sizeof(text), fields.tm_sec != 0 ? "%F %T UTC" : "%F %R UTC", &fields);
	return string_copy(text);
}
