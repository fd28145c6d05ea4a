/* The messages of sd_notify(3). */
#include "unit.h"

#include "launch/notify.h"

static void only_whole_and_sound_lines_count(void **state UNUSED)
{
	static const struct {
		const char *message;
		struct notice notice;
	} cases[] = {
		{"READY=1", {true, 0}},
		{"STATUS=up\nMAINPID=42\nREADY=1\n", {true, 42}},
		{"STATUS=READY=1\nREADY=10", {false, 0}},
		{"MAINPID=-1", {false, 0}},
		{"MAINPID=4294967297", {false, 0}},
		{"", {false, 0}},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct notice notice = notify_parse(cases[i].message);

		assert_int_equal(notice.ready, cases[i].notice.ready);
		assert_int_equal(notice.main_pid, cases[i].notice.main_pid);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_whole_and_sound_lines_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
