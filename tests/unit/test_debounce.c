/* When a mount is read after its events. */
#include "unit.h"

#include "init/watch/debounce.h"
#include "lib/base/clock.h"

static int64_t due_after(struct debounce *debounce, bool commit, int64_t now_ms)
{
	debounce_touch(debounce, commit, now_ms);
	return debounce_due(debounce);
}

static void commit_is_due_at_once_despite_the_links_after_it(void **state UNUSED)
{
	struct debounce debounce = {0};

	assert_int_equal(debounce_due(&debounce), NEVER);
	assert_int_equal(due_after(&debounce, true, 5000), 5000);
	assert_int_equal(due_after(&debounce, false, 5001), 5000);
	debounce_begin(&debounce);
	assert_int_equal(debounce_due(&debounce), NEVER);
}

static void plain_events_settle_for_fifty_milliseconds(void **state UNUSED)
{
	struct debounce debounce = {0};

	assert_int_equal(due_after(&debounce, false, 5000), 5050);
	assert_int_equal(due_after(&debounce, false, 5030), 5080);
	assert_int_equal(due_after(&debounce, true, 5040), 5040);
}

static void burst_of_commits_is_waited_out(void **state UNUSED)
{
	struct debounce debounce = {0};

	debounce_touch(&debounce, true, 5000);
	debounce_begin(&debounce);
	assert_int_equal(due_after(&debounce, true, 5099), 5199);
	debounce_begin(&debounce);
	assert_int_equal(due_after(&debounce, true, 5199), 5199);
}

static void endless_events_wait_one_second_at_most(void **state UNUSED)
{
	struct debounce debounce = {0};

	for (int64_t now_ms = 5000; now_ms < 7000; now_ms += 10)
		debounce_touch(&debounce, false, now_ms);
	assert_int_equal(debounce_due(&debounce), 6000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(commit_is_due_at_once_despite_the_links_after_it),
		TEST(plain_events_settle_for_fifty_milliseconds),
		TEST(burst_of_commits_is_waited_out),
		TEST(endless_events_wait_one_second_at_most),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
