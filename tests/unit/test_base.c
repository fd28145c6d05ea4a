/* The small helpers in base/: text, lists, records, JSON, interpreters and signal masks. */
#include "unit.h"

#include <json-c/json.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/duration.h"
#include "lib/base/json.h"
#include "lib/base/process.h"
#include "lib/base/record.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

static void durations_take_units_and_refuse_the_rest(void **state UNUSED)
{
	static const struct {
		const char *text;
		int64_t ms;
	} cases[] = {{"2", 2000},  {"5ms", 5},	   {"1m30s", 90000}, {"1.5 H", 5400000},
		     {"", -1},	   {"-1", -1},	   {"1m30", -1},     {"1e3", -1},
		     {"5x", -1},   {"99999d", -1}, {"0", 0},	     {"4.35m", 261000},
		     {"4:00", -1}, {"P", -1},	   {"P1M", -1},	     {"P1", -1},
		     {"1,5h", -1}, {"1:2:3:4", -1}};
	static const char *const same[] = {
		"36h",	   "1d12h",	 "1.5 days", "2160 min",	"36:00:00", "1-12",
		"1-12:00", "1-12:00:00", "P1DT12H",  "1 day, 12 hours", "PT35H60M"};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		int64_t ms = -1;

		assert_int_equal(duration_parse(cases[i].text, 1000, &ms), cases[i].ms >= 0);
		assert_int_equal(ms, cases[i].ms);
	}
	for (size_t i = 0; i < COUNT_OF(same); i++) {
		int64_t ms = -1;

		assert_true(duration_parse(same[i], 0, &ms));
		assert_int_equal(ms, 36 * 3600 * 1000);
	}
}

static void numbers_are_whole_and_in_range(void **state UNUSED)
{
	int64_t number = 0;

	assert_true(text_number("010", &number));
	assert_int_equal(number, 10);
	assert_false(text_number("1 ", &number));
	assert_false(text_number("9223372036854775808", &number));
}

static void only_a_near_word_is_suggested(void **state UNUSED)
{
	struct nearest nearest = {.typo = "Tpye"};

	nearest_offer(&nearest, "user");
	assert_null(nearest.best);
	nearest_offer(&nearest, "type");
	assert_string_equal(or_null(nearest.best), "type");
}

static void list_stays_an_argv_as_it_shrinks(void **state UNUSED)
{
	AUTO_LIST struct list list = {0};

	list_split(&list, ",c a,,b a c", ", ");
	list_sort_unique(&list);
	list_remove(&list, 1);
	assert_list(&list, "a|c");
	assert_null(list.items[2]);
	list_split(&list, "1 2 3 4 5 6 7 8 9", " ");
	assert_owned(list_summary(&list), "a, c, 1, 2, 3, 4, 5, 6, 7, 8 and 1 more");
}

static void record_keeps_any_text_under_its_exact_key(void **state UNUSED)
{
	AUTO_BUFFER struct buffer record = {0};
	AUTO_LIST struct list values = {0};

	record_put_number(&record, "argc", -5);
	record_put(&record, "arg", "a=b\nc");
	record_put(&record, "arg", "");
	record_put(&record, "none", NULL);
	record_get_list(&record, "arg", &values);
	assert_list(&values, "a=b\nc|");
	assert_int_equal(record_get_number(&record, "argc"), -5);
	assert_null(record_get(&record, "none"));
}

static void json_replaces_bytes_that_are_not_utf8(void **state UNUSED)
{
	struct json_object *object = json_object_new_object();

	json_put_text(object, "text", "\xc3\xa9 \xff \xed\xa0\x80 \xe2\x82");
	json_put_text(object, "none", NULL);
	assert_string_equal(json_get_text(object, "text", ""), "\xc3\xa9 ? ??? ??");
	assert_string_equal(json_get_text(object, "none", "otherwise"), "otherwise");
	json_object_put(object);
}

static void first_line_names_the_interpreter(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{"echo", "/bin/bash", "/bin/bash"},
		{"\n#! /bin/sh -e\r\necho", "/bin/sh|-e", "/bin/sh"},
		{"#!/command/with-contenv bash\n", "/usr/bin/env|bash", "bash"},
		{"#!/usr/bin/env python3\n", "/usr/bin/env|python3", "(null)"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_LIST struct list argv = {0};

		script_interpreter(cases[i][0], &argv);
		assert_list(&argv, cases[i][1]);
		assert_string_equal(or_null(script_shell(&argv)), cases[i][2]);
	}
}

/* glibc's wrapper never blocks its own signals, so its brief mask is set with the bare call. */
static void a_signal_blocked_by_glibc_for_a_moment_has_no_handler(void **state UNUSED)
{
	uint64_t every = UINT64_MAX, before;
	sigset_t all;
	bool while_glibc_blocks, while_the_program_blocks;

	signal(SIGUSR2, SIG_DFL);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &every, &before, sizeof(every));
	while_glibc_blocks = process_handles(getpid(), SIGUSR2);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	while_the_program_blocks = process_handles(getpid(), SIGUSR2);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
	assert_false(while_glibc_blocks);
	assert_true(while_the_program_blocks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(durations_take_units_and_refuse_the_rest),
		TEST(numbers_are_whole_and_in_range),
		TEST(only_a_near_word_is_suggested),
		TEST(list_stays_an_argv_as_it_shrinks),
		TEST(record_keeps_any_text_under_its_exact_key),
		TEST(json_replaces_bytes_that_are_not_utf8),
		TEST(first_line_names_the_interpreter),
		TEST(a_signal_blocked_by_glibc_for_a_moment_has_no_handler),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
