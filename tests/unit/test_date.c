/* Dates, zones and lengths of time. */
#include "unit.h"

#include "hook/maintenance/date.h"

/* The moment in UTC, or why not. */
static char *read_in(const char *zone, const char *text)
{
	AUTO_BUFFER struct buffer error = {0};
	struct date date;
	int64_t moment_s;

	if (date_parse(text, &date, &error) < 0 || zone_resolve(&date, zone, &moment_s, &error) < 0)
		return string_format("%s %s", text, error.data);
	return zone_describe(moment_s);
}

static void assert_refused(const char *zone, const char *text, const char *why)
{
	AUTO_FREE char *said = read_in(zone, text);

	assert_contains(said, why);
}

static void usual_spellings_mean_the_same(UNUSED void **state)
{
	static const char *const spellings[] = {
		"2031-01-15T21:00:00Z",
		"2031-01-15t21:00:00.000z",
		"2031-01-15 21:00",
		"2031-1-15 21:00:00 UTC",
		"2031/01/15 9:00 PM",
		"2031.01.15 9pm",
		"2031-01-15-21:00",
		"20310115T210000Z",
		"20310115T2200+0100",
		"2031-01-15T22:00+01:00",
		"2031-01-15T16:00-05:00",
		"2031-01-15 16:00:00-05",
		"2031-01-15 16:00 -0500",
		"2031-01-16 02:30 UTC+5:30",
		"2031-01-15 21:00:00 +0000 UTC",
		"2031-01-15T22:00:00+01:00[Europe/Berlin]",
		"2031-01-15 16:00 America/New_York",
		"15.01.2031 21:00",
		"15/1/2031, 21:00",
		"01/15/2031 9:00 p.m.",
		"15-Jan-2031 21:00",
		"15th of January 2031 at 9 pm",
		"January 15, 2031 1:00 PM PST",
		"Wed, 15 Jan 2031 21:00:00 GMT",
		"Wed Jan 15 22:00:00 CET 2031",
		"Wed Jan 15 22:00:00 2031 +0100",
		"@1926277200",
	};

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_owned(read_in("UTC", spellings[i]), "2031-01-15 21:00 UTC");
}

static void the_ends_of_a_day(UNUSED void **state)
{
	assert_owned(read_in("UTC", "2032-02-29"), "2032-02-29 00:00 UTC");
	assert_owned(read_in("UTC", "03/03/2031 12am"), "2031-03-03 00:00 UTC");
	assert_owned(read_in("UTC", "3 Sept 2031 12:30:05 pm"), "2031-09-03 12:30:05 UTC");
	assert_owned(read_in("UTC", "2031-12-31 24:00"), "2032-01-01 00:00 UTC");
}

static void nothing_is_guessed(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"01/02/2031 09:00", "ambiguous: write 2031-01-02 or 2031-02-01"},
		{"1.2.2031", "ambiguous"},
		{"2031-01-15 09:00-11:00", "ambiguous"},
		{"2031-01-15 09:00 CST", "ambiguous"},
		{"2031-07-15 09:00 PST", "ambiguous"},
		{"2031-07-15 09:00 +01:00 Europe/Berlin", "ambiguous"},
		{"15/01/31", "year of four digits"},
		{"Jan 15 09:00", "year of four digits"},
		{"", "year of four digits"},
		{"January 2031", "one day"},
		{"tomorrow", "\"tomorrow\""},
		{"Mon 15 Jan 2031", "is a Wednesday"},
		{"2031-02-29", "not in the calendar"},
		{"2031-15-01", "not in the calendar"},
		{"2031-01-15 24:01", "does not exist"},
		{"2031-01-15 9:5", "does not exist"},
		{"2031-01-15 13:00 pm", "not 1 to 12"},
		{"2031-01-15 0900", "no day, month"},
		{"2031-01-15 9.30", "no day, month"},
		{"2031-01-15 09:00 10:00", "two times"},
		{"2031-01-15 09:00 +15", "no place has"},
		{"2031-01-15 09:00 Europe/Berln", "unknown time zone"},
		{"2031011509", "no day, month"},
		{"@19262772000", "seconds since"},
		{"2200-01-01", "cannot count"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_refused("UTC", cases[i][0], cases[i][1]);
}

static void zones_keep_summer_time(UNUSED void **state)
{
	assert_owned(read_in("Europe/Berlin", "2031-07-15 09:00"), "2031-07-15 07:00 UTC");
	assert_owned(read_in("Europe/Berlin", "2031-07-15 09:00Z"), "2031-07-15 09:00 UTC");
	assert_refused("Europe/Berlin", "2031-03-30 02:30", "the clocks go forward");
	assert_refused("Europe/Berlin", "2031-10-26 02:30", "comes twice");
	assert_owned(read_in("UTC", "2031-10-26 02:30 CEST"), "2031-10-26 00:30 UTC");
	assert_owned(read_in("UTC", "2031-10-26 02:30 CET"), "2031-10-26 01:30 UTC");
	assert_false(zone_exists("Europe") || zone_exists("../zoneinfo/UTC"));
}

static void a_date_with_no_zone_is_in_the_container_s(UNUSED void **state)
{
	setenv("TZ", "Asia/Tokyo", 1);
	assert_owned(read_in(NULL, "2031-07-15 09:00 Europe/London"), "2031-07-15 08:00 UTC");
	assert_owned(read_in(NULL, "2031-07-15 09:00"), "2031-07-15 00:00 UTC");
	unsetenv("TZ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(usual_spellings_mean_the_same),
		TEST(the_ends_of_a_day),
		TEST(nothing_is_guessed),
		TEST(zones_keep_summer_time),
		TEST(a_date_with_no_zone_is_in_the_container_s),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
