/* A service's starts, stops and back-off, on a clock that the test moves. */
#include "unit.h"

#include "init/service/lifecycle.h"
#include "lib/base/clock.h"

#define assert_state(life, name) assert_string_equal(lifecycle_state_name((life).state), name)

static const struct clearance CLEAR = {.may_start = true, .may_stop = true};
static const struct clearance BLOCKED = {0};

static void come_up(struct lifecycle *life, int64_t now_ms)
{
	assert_int_equal(lifecycle_decide(life, CLEAR, now_ms), COMMAND_UP);
	lifecycle_note(life, EVENT_UP, now_ms);
	lifecycle_note(life, EVENT_READY, now_ms);
}

static struct lifecycle running(bool oneshot)
{
	struct lifecycle life = {.wanted = true, .oneshot = oneshot};

	lifecycle_note(&life, EVENT_SUPERVISED, 0);
	come_up(&life, 0);
	return life;
}

static void end(struct lifecycle *life, enum lifecycle_event how, int64_t now_ms)
{
	lifecycle_note(life, EVENT_ENDING, now_ms);
	lifecycle_note(life, how, now_ms);
}

static void start_waits_for_supervisor_and_dependencies(void **state UNUSED)
{
	struct lifecycle life = {.wanted = true};

	assert_int_equal(lifecycle_decide(&life, CLEAR, 0), COMMAND_NONE);
	lifecycle_note(&life, EVENT_SUPERVISED, 0);
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 0), COMMAND_NONE);
	assert_state(life, "waiting");
	assert_int_equal(lifecycle_decide(&life, CLEAR, 0), COMMAND_UP);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 0), COMMAND_NONE);
	lifecycle_note(&life, EVENT_UP, 1);
	assert_state(life, "starting");
	lifecycle_note(&life, EVENT_READY, 2);
	assert_state(life, "ready");
	assert_int_equal(life.restarts, 0);
}

static void backoff_doubles_up_to_thirty_seconds(void **state UNUSED)
{
	static const int64_t delays[] = {0,    100,  200,   400,   800,	  1600,
					 3200, 6400, 12800, 25600, 30000, 30000};
	struct lifecycle life = running(false);
	int64_t now_ms = 0;

	for (size_t i = 0; i < COUNT_OF(delays); i++) {
		end(&life, EVENT_CRASHED, now_ms);
		now_ms += delays[i];
		assert_int_equal(lifecycle_deadline(&life), now_ms);
		assert_int_equal(lifecycle_decide(&life, CLEAR, now_ms - 1), COMMAND_NONE);
		come_up(&life, now_ms);
	}
	assert_int_equal(life.restarts, 12);
	assert_int_equal(lifecycle_deadline(&life), NEVER);
}

static void ten_ready_seconds_reset_the_backoff(void **state UNUSED)
{
	struct lifecycle life = running(false);

	end(&life, EVENT_CRASHED, 0);
	come_up(&life, 0);
	end(&life, EVENT_CRASHED, 9999);
	assert_int_equal(lifecycle_deadline(&life), 10099);
	come_up(&life, 20000);
	end(&life, EVENT_CRASHED, 30000);
	assert_int_equal(lifecycle_deadline(&life), 30000);
}

static void dependencies_do_not_gate_the_return_from_a_crash(void **state UNUSED)
{
	struct lifecycle life = running(false);

	end(&life, EVENT_CRASHED, 5);
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 5), COMMAND_UP);
}

static void budget_is_the_time_down_over_three_crashes(void **state UNUSED)
{
	struct lifecycle life = running(false);

	for (int64_t now_ms = 1000; now_ms <= 2000; now_ms += 1000) {
		end(&life, EVENT_CRASHED, now_ms);
		assert_int_equal(lifecycle_budget_end(&life, 30000), NEVER);
		come_up(&life, now_ms + 500);
	}
	end(&life, EVENT_CRASHED, 3000);
	assert_int_equal(lifecycle_budget_end(&life, 30000), 32000);
	assert_int_equal(lifecycle_budget_end(&life, 0), NEVER);
	lifecycle_start(&life, false);
	assert_int_equal(lifecycle_budget_end(&life, 30000), NEVER);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 3000), COMMAND_UP);
}

static void service_that_is_mostly_up_keeps_its_budget(void **state UNUSED)
{
	struct lifecycle life = running(false);
	int64_t now_ms = 0;

	for (int crashes = 0; crashes < 5; crashes++) {
		end(&life, EVENT_CRASHED, now_ms);
		now_ms = lifecycle_deadline(&life);
		come_up(&life, now_ms);
		now_ms += 9000;
		lifecycle_note(&life, EVENT_READY, now_ms);
	}
	end(&life, EVENT_CRASHED, now_ms);
	assert_int_equal(lifecycle_budget_end(&life, 30000) - now_ms, 30000 - 1500);
}

static void long_run_that_a_dead_scanner_ends_resets_the_backoff(void **state UNUSED)
{
	struct lifecycle life = running(false);

	end(&life, EVENT_CRASHED, 0);
	come_up(&life, 0);
	lifecycle_dismiss(&life, 10000);
	end(&life, EVENT_TAKEN_DOWN, 10000);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 10000), COMMAND_NONE);
	lifecycle_note(&life, EVENT_SUPERVISED, 10000);
	come_up(&life, 10000);
	end(&life, EVENT_CRASHED, 10001);
	assert_int_equal(lifecycle_deadline(&life), 10001);
}

static void restart_stops_first_and_is_no_failure(void **state UNUSED)
{
	struct lifecycle life = running(false);

	lifecycle_start(&life, false);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 1), COMMAND_NONE);
	lifecycle_start(&life, true);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 1), COMMAND_DOWN);
	end(&life, EVENT_TAKEN_DOWN, 2);
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 2), COMMAND_NONE);
	come_up(&life, 3);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 4), COMMAND_NONE);
	assert_int_equal(life.restarts, 1);
	assert_int_equal(life.failures, 0);
}

static void stop_waits_for_dependents_and_is_sent_once(void **state UNUSED)
{
	struct lifecycle life = running(false);

	life.wanted = false;
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 1), COMMAND_NONE);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 1), COMMAND_DOWN);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 1), COMMAND_NONE);
	assert_true(lifecycle_is_running(&life));
	end(&life, EVENT_CRASHED, 2);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 2), COMMAND_NONE);
	assert_state(life, "stopped");
}

static void admin_takes_it_down_and_up_with_s6_svc(void **state UNUSED)
{
	struct lifecycle life = running(false);

	end(&life, EVENT_TAKEN_DOWN, 1);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 60000), COMMAND_NONE);
	assert_state(life, "stopped");
	lifecycle_note(&life, EVENT_UP, 60001);
	lifecycle_note(&life, EVENT_READY, 60002);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 60003), COMMAND_NONE);
	assert_state(life, "ready");
}

static void new_supervisor_is_told_once_to_start_it(void **state UNUSED)
{
	struct lifecycle life = running(false);

	lifecycle_note(&life, EVENT_SUPERVISED, 1);
	assert_state(life, "starting");
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 1), COMMAND_UP);
	assert_int_equal(lifecycle_decide(&life, BLOCKED, 1), COMMAND_NONE);
}

static void oneshot_runs_once_unless_asked_again(void **state UNUSED)
{
	struct lifecycle life = running(true);

	assert_state(life, "starting");
	end(&life, EVENT_SUCCEEDED, 1);
	lifecycle_note(&life, EVENT_SUPERVISED, 2);
	lifecycle_start(&life, false);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 2), COMMAND_NONE);
	assert_state(life, "done");
	lifecycle_start(&life, true);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 3), COMMAND_UP);
}

static void failed_oneshot_is_retried_only_on_request(void **state UNUSED)
{
	struct lifecycle life = running(true);

	end(&life, EVENT_CRASHED, 1);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 60000), COMMAND_NONE);
	assert_state(life, "failed");
	lifecycle_start(&life, false);
	assert_int_equal(lifecycle_decide(&life, CLEAR, 60000), COMMAND_UP);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(start_waits_for_supervisor_and_dependencies),
		TEST(backoff_doubles_up_to_thirty_seconds),
		TEST(ten_ready_seconds_reset_the_backoff),
		TEST(dependencies_do_not_gate_the_return_from_a_crash),
		TEST(budget_is_the_time_down_over_three_crashes),
		TEST(service_that_is_mostly_up_keeps_its_budget),
		TEST(long_run_that_a_dead_scanner_ends_resets_the_backoff),
		TEST(restart_stops_first_and_is_no_failure),
		TEST(stop_waits_for_dependents_and_is_sent_once),
		TEST(admin_takes_it_down_and_up_with_s6_svc),
		TEST(new_supervisor_is_told_once_to_start_it),
		TEST(oneshot_runs_once_unless_asked_again),
		TEST(failed_oneshot_is_retried_only_on_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
