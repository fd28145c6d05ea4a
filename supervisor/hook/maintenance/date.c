/* Dates as people write them, and their time zones. The parts of a date may come in any order, and
 * nothing is guessed. */
#include "hook/maintenance/date.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ADVICE "; write it like 2031-01-15 09:00 UTC"

enum { LONGEST_TEXT = 200, FIRST_YEAR = 1970, LAST_YEAR = 2105, HOUR_S = 3600, DAY_S = 86400 };

struct reading {
	const char *at;
	struct date *date;
	struct buffer *error;
	struct {
		int value;
		size_t digits;
	} numbers[3];
	size_t count;
	int month, weekday; /* by name, from 1; 0 if not given */
	bool has_time;
	int time_s;
};

static const char *const months[] = {"january",	 "february", "march",  "april",	    "may",
				     "june",	 "july",     "august", "september", "october",
				     "november", "december", NULL};
static const char *const weekdays[] = {"sunday",   "monday", "tuesday",	 "wednesday",
				       "thursday", "friday", "saturday", NULL};
static const char *const fillers[] = {"t", "at", "of", "on", "the", "st", "nd", "rd", "th", NULL};
static const char *const universal[] = {"z", "ut", "utc", "gmt", NULL};

/* The abbreviations with one usual meaning. CST, IST and BST each have several. */
static const struct {
	const char *winter, *summer, *zone;
} abbreviations[] = {
	{"WET", "WEST", "Europe/Lisbon"},   {"CET", "CEST", "Europe/Berlin"},
	{"EET", "EEST", "Europe/Helsinki"}, {"EST", "EDT", "America/New_York"},
	{"MST", "MDT", "America/Denver"},   {"PST", "PDT", "America/Los_Angeles"},
	{"JST", "", "Asia/Tokyo"},	    {"KST", "", "Asia/Seoul"},
	{"HKT", "", "Asia/Hong_Kong"},	    {"AEST", "AEDT", "Australia/Sydney"},
};

static int refuse(const struct reading *reading, const char *why)
{
	return buffer_line(reading->error, "%s" ADVICE, why);
}

/* The word's place among the names, from 1, or 0. Three letters of a name are enough. */
static int find_name(const char *const *names, const char *word, size_t length)
{
	for (int i = 0; names[i] != NULL; i++)
		if (strncasecmp(names[i], word, length) == 0 &&
		    (length >= 3 || names[i][length] == '\0'))
			return i + 1;
	return 0;
}

static int take_digits(struct reading *reading, size_t count)
{
	int value = 0;

	while (count-- > 0)
		value = value * 10 + (*reading->at++ - '0');
	return value;
}

/* Two digits, after a colon unless the spelling is compact. */
static bool take_pair(struct reading *reading, bool compact, int *value)
{
	if (compact ? strspn(reading->at, DIGITS) < 2
		    : *reading->at != ':' || strspn(reading->at + 1, DIGITS) != 2)
		return false;
	reading->at += !compact;
	*value = take_digits(reading, 2);
	return true;
}

/* How many characters "am" or "p.m." takes here, with the spaces before it, or 0. */
static size_t meridiem_length(const char *at)
{
	static const char *const spellings[] = {"am", "pm", "a.m.", "p.m.", "a.m", "p.m"};
	size_t spaces = strspn(at, " ");

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		size_t length = strlen(spellings[i]);

		if (strncasecmp(at + spaces, spellings[i], length) == 0 &&
		    !isalpha((unsigned char)at[spaces + length]))
			return spaces + length;
	}
	return 0;
}

static int read_offset(struct reading *reading)
{
	int sign = *reading->at++ == '-' ? -1 : 1;
	size_t digits = strspn(reading->at, DIGITS);
	int hours, minutes = 0;

	if (digits != 1 && digits != 2 && digits != 4)
		return refuse(reading, "has an offset that is not like +02:00");
	hours = take_digits(reading, MIN(digits, 2));
	take_pair(reading, digits == 4, &minutes);
	if (hours > 14 || minutes > 59)
		return refuse(reading, "has an offset that no place has");
	if (reading->date->has_offset)
		return refuse(reading, "has two time zones");
	reading->date->has_offset = true;
	reading->date->offset_s = sign * (hours * HOUR_S + minutes * 60);
	return 0;
}

/* After a time, "-10:00" could be an offset or the end of a range. ISO 8601 has seconds or a T. */
static int read_offset_after_time(struct reading *reading, bool is_iso)
{
	const char *sign = reading->at + strspn(reading->at, " ");

	if ((*sign != '+' && *sign != '-') || !isdigit((unsigned char)sign[1]))
		return 0;
	if (*sign == '-' && sign == reading->at && !is_iso)
		return refuse(reading, "is ambiguous: it ends in a range of hours or in an offset");
	reading->at = sign;
	return read_offset(reading);
}

static int read_time(struct reading *reading, size_t digits, bool after_t)
{
	int hour = take_digits(reading, MIN(digits, 2)), minute = 0, second = 0;
	bool has_seconds =
		take_pair(reading, digits > 2, &minute) && take_pair(reading, digits > 2, &second);
	size_t meridiem;

	if (has_seconds && *reading->at == '.')
		reading->at += 1 + strspn(reading->at + 1, DIGITS);
	meridiem = meridiem_length(reading->at);
	if (meridiem > 0 && (hour < 1 || hour > 12))
		return refuse(reading, "has am or pm with an hour that is not 1 to 12");
	if (meridiem > 0)
		hour = hour % 12 + (strchr("pP", reading->at[strspn(reading->at, " ")]) ? 12 : 0);
	reading->at += meridiem;
	if (reading->has_time)
		return refuse(reading, "has two times of day");
	reading->has_time = true;
	reading->time_s = hour * HOUR_S + minute * 60 + second;
	if (minute > 59 || second > 59 || reading->time_s > 24 * HOUR_S || *reading->at == ':')
		return refuse(reading, "has a time of day that does not exist");
	return read_offset_after_time(reading, after_t || has_seconds);
}

static int add_number(struct reading *reading, size_t digits)
{
	if (reading->count == COUNT_OF(reading->numbers) || digits == 3 || digits > 4)
		return refuse(reading, "has a number that is no day, month, year or time");
	reading->numbers[reading->count].digits = digits;
	reading->numbers[reading->count++].value = take_digits(reading, digits);
	return 0;
}

static int read_number(struct reading *reading, bool after_t)
{
	size_t digits = strspn(reading->at, DIGITS);
	const char *next = reading->at + digits;

	if (digits <= 2 ? *next == ':' || meridiem_length(next) > 0 || after_t
			: after_t && (digits == 4 || digits == 6))
		return read_time(reading, digits, after_t);
	if (digits != 8 || reading->count > 0)
		return add_number(reading, digits);
	add_number(reading, 4);
	add_number(reading, 2);
	return add_number(reading, 2);
}

static int set_zone(struct reading *reading, const char *name, size_t length)
{
	if (reading->date->zone[0] != '\0')
		return refuse(reading, "has two time zones");
	if (length >= sizeof(reading->date->zone))
		return refuse(reading, "names no time zone");
	memcpy(reading->date->zone, name, length);
	return 0;
}

static int read_universal(struct reading *reading)
{
	if (*reading->at == '+' || *reading->at == '-')
		return read_offset(reading);
	if (reading->date->has_offset && reading->date->offset_s != 0)
		return refuse(reading, "has two time zones");
	reading->date->has_offset = true;
	return 0;
}

static int read_abbreviation(struct reading *reading, const char *word, size_t length)
{
	char name[sizeof(reading->date->abbreviation)] = "";

	for (size_t i = 0; length < sizeof(name) && i < length; i++)
		name[i] = (char)toupper((unsigned char)word[i]);
	for (size_t i = 0; name[0] != '\0' && i < COUNT_OF(abbreviations); i++) {
		if (strcmp(name, abbreviations[i].winter) != 0 &&
		    strcmp(name, abbreviations[i].summer) != 0)
			continue;
		memcpy(reading->date->abbreviation, name, sizeof(name));
		return set_zone(reading, abbreviations[i].zone, strlen(abbreviations[i].zone));
	}
	if (strlen(name) >= 3 && name[length - 1] == 'T')
		return buffer_line(reading->error,
				   "has the zone %s, which is ambiguous or unknown; give an offset "
				   "such as -06:00, or a name such as America/Chicago",
				   name);
	return buffer_line(reading->error,
			   "has the word \"%.*s\", which is no part of a date" ADVICE, (int)length,
			   word);
}

static int set_name(struct reading *reading, int *slot, int value)
{
	if (*slot != 0)
		return refuse(reading, "names two months or two weekdays");
	*slot = value;
	return 0;
}

static int read_word(struct reading *reading)
{
	const char *word = reading->at;
	size_t length = strspn(word, LETTERS);

	if (word[length] == '/' && isalpha((unsigned char)word[length + 1])) {
		reading->at += strspn(word, LETTERS DIGITS "/_+-");
		return set_zone(reading, word, (size_t)(reading->at - word));
	}
	reading->at += length;
	if (length == 1 && strchr("tT", *word) != NULL && isdigit((unsigned char)word[1]))
		return read_number(reading, true);
	if (find_name(months, word, length) > 0)
		return set_name(reading, &reading->month, find_name(months, word, length));
	if (find_name(weekdays, word, length) > 0)
		return set_name(reading, &reading->weekday, find_name(weekdays, word, length));
	if (find_name(universal, word, length) > 0)
		return read_universal(reading);
	return find_name(fillers, word, length) > 0 ? 0 : read_abbreviation(reading, word, length);
}

static int read_part(struct reading *reading)
{
	if (isdigit((unsigned char)*reading->at))
		return read_number(reading, false);
	if (strchr(LETTERS, *reading->at) != NULL)
		return read_word(reading);
	/* An offset that stands apart from the time, as after the year. */
	if (reading->has_time && reading->at[-1] == ' ' && strchr("+-", *reading->at) != NULL &&
	    isdigit((unsigned char)reading->at[1]))
		return read_offset(reading);
	if (strchr(" \t,./-_()[]", *reading->at++) == NULL)
		return refuse(reading, "has a character that is no part of a date");
	return 0;
}

/* A leading year is followed by the month. With a trailing year, only a value above 12 tells the
 * day from the month. */
static int find_day(const struct reading *reading, struct tm *day)
{
	size_t wanted = reading->month != 0 ? 2 : 3, years = 0;
	bool year_first = reading->numbers[0].digits == 4;
	int first = reading->numbers[year_first].value;
	int second = reading->month != 0 ? 0 : reading->numbers[year_first + 1].value;
	bool day_first = !year_first && first > 12;

	for (size_t i = 0; i < reading->count; i++)
		years += reading->numbers[i].digits == 4;
	if (years != 1)
		return refuse(reading, "needs one year of four digits");
	if (reading->count != wanted || (!year_first && reading->numbers[wanted - 1].digits != 4))
		return refuse(reading, "needs one day and one month");
	day->tm_year = reading->numbers[year_first ? 0 : wanted - 1].value - 1900;
	day->tm_mon = (reading->month != 0 ? reading->month : day_first ? second : first) - 1;
	day->tm_mday = reading->month != 0 || day_first ? first : second;
	if (!year_first && !day_first && first > 0 && second > 0 && second <= 12 && first != second)
		return buffer_line(
			reading->error, "is ambiguous: write %d-%02d-%02d or %d-%02d-%02d",
			day->tm_year + 1900, first, second, day->tm_year + 1900, second, first);
	return 0;
}

static int conclude(const struct reading *reading)
{
	struct tm day = {0}, real;

	if (find_day(reading, &day) < 0)
		return -1;
	real = day;
	reading->date->local_s = timegm(&real) + reading->time_s;
	if (real.tm_mon != day.tm_mon || real.tm_mday != day.tm_mday)
		return refuse(reading, "is not in the calendar");
	if (day.tm_year + 1900 < FIRST_YEAR || day.tm_year + 1900 > LAST_YEAR)
		return refuse(reading, "is in a year that Slurm cannot count to");
	if (reading->weekday != 0 && reading->weekday != real.tm_wday + 1)
		return buffer_line(reading->error, "names the wrong weekday: that day is a %c%s",
				   toupper(weekdays[real.tm_wday][0]), weekdays[real.tm_wday] + 1);
	return 0;
}

/* Ten digits could also be a compact date with its hour, so the @ is required. */
static int read_epoch(struct reading *reading)
{
	size_t digits = strspn(++reading->at, DIGITS);

	for (size_t i = 0; i < digits && digits <= 10; i++)
		reading->date->local_s = reading->date->local_s * 10 + (*reading->at++ - '0');
	reading->date->has_offset = true;
	if (digits == 0 || *reading->at != '\0' || reading->date->local_s > UINT32_MAX)
		return refuse(reading, "is not a count of seconds since 1970");
	return 0;
}

int date_parse(const char *text, struct date *date, struct buffer *error)
{
	struct reading reading = {.at = text, .date = date, .error = error};

	*date = (struct date){0};
	if (strlen(text) > LONGEST_TEXT)
		return refuse(&reading, "is too long for a date");
	if (*text == '@')
		return read_epoch(&reading);
	while (*reading.at != '\0')
		if (read_part(&reading) < 0)
			return -1;
	return conclude(&reading);
}

/* The C library takes a name that it does not know for UTC, in silence. */
bool zone_exists(const char *name)
{
	AUTO_BUFFER struct buffer content = {0};

	return text_equal(name, "UTC") ||
	       (strchr(name, '.') == NULL && *name != '/' &&
		file_read_in("/usr/share/zoneinfo", name, &content) == 0 &&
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
