/* The rollout's decisions, with no process and no clock. */
#include "unit.h"

#include "init/watch/rollout.h"
#include "lib/base/clock.h"

static struct watch_spec spec;
static struct rollout rollout;
static struct rollout_input facts;

#define STEP(what, command, next)                                                                  \
	do {                                                                                       \
		facts.event = (what);                                                              \
		assert_int_equal(rollout_decide(&rollout, &facts), command);                       \
		assert_int_equal(rollout.state, ROLLOUT_##next);                                   \
	} while (0)

/* A watch with every command, which runs on generation 1. */
static void begin(void)
{
	spec = (struct watch_spec){.check.count = 1,
				   .run.count = 1,
				   .verify.count = 1,
				   .finally.count = 1,
				   .timeout_ms = 60000};
	rollout = (struct rollout){.current = 1, .last = 1, .in_use = true, .finish_due_ms = NEVER};
	facts = (struct rollout_input){.spec = &spec, .verdict = ACTION_USUAL};
	facts.now_ms = 1000;
}

static void reach_check(void)
{
	STEP(ON_CHANGE, DO_STAGE, STAGING);
	STEP(ON_SUCCESS, DO_CHECK, CHECKING);
}

static void reach_services(void)
{
	reach_check();
	STEP(ON_SUCCESS, DO_COMMIT, COMMITTING);
	STEP(ON_SUCCESS, DO_ASK, AWAITING);
}

static void a_good_change_takes_every_step_once(void **state UNUSED)
{
	begin();
	reach_services();
	assert_true(rollout.current == 2 && rollout.previous == 1 && rollout.live == LIVE_NEW);
	assert_int_equal(rollout_deadline(&rollout), 61000);
	STEP(ON_SUCCESS, DO_RUN, RUNNING);
	STEP(ON_SUCCESS, DO_VERIFY, VERIFYING);
	STEP(ON_SUCCESS, DO_CONFIRM, IDLE);
	STEP(ON_CHANGE, DO_FINISH, FINISHING);
	STEP(ON_FAILURE, DO_NOTHING, IDLE);
	assert_int_equal(rollout_deadline(&rollout), 1100);
	STEP(ON_TICK, DO_NOTHING, IDLE);
	facts.now_ms = 1100;
	STEP(ON_TICK, DO_FINISH, FINISHING);
	STEP(ON_SUCCESS, DO_NOTHING, IDLE);
	assert_int_equal(rollout_deadline(&rollout), NEVER);
}

static void a_change_that_is_turned_away_leaves_the_live_files(void **state UNUSED)
{
	static const struct {
		enum rollout_event event;
		enum rollout_command command;
	} cases[] = {{ON_REFUSAL, DO_REJECT},
		     {ON_HOLD, DO_HOLD},
		     {ON_FAILURE, DO_WAIT},
		     {ON_CANCEL, DO_NOTHING}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		begin();
		reach_check();
		STEP(cases[i].event, cases[i].command, IDLE);
		assert_true(rollout.current == 1 && rollout.live == LIVE_CONFIRMED);
		STEP(ON_TICK, DO_FINISH, FINISHING);
	}
}

static void force_overrides_a_hold_but_no_rejection_and_no_first_start(void **state UNUSED)
{
	begin();
	facts.request.force = true;
	reach_check();
	STEP(ON_HOLD, DO_COMMIT, COMMITTING);
	rollout.state = ROLLOUT_CHECKING;
	STEP(ON_REFUSAL, DO_REJECT, IDLE);
	rollout = (struct rollout){.state = ROLLOUT_CHECKING};
	STEP(ON_HOLD, DO_WAIT, IDLE);
}

static void a_rate_limit_delays_only_an_action_that_nobody_asked_for(void **state UNUSED)
{
	begin();
	spec.check.count = 0;
	facts.allowed_ms = facts.now_ms + 1;
	STEP(ON_CHANGE, DO_STAGE, STAGING);
	STEP(ON_SUCCESS, DO_WAIT_FOR_INTERVAL, IDLE);
	facts.turned_off = true;
	STEP(ON_CHANGE, DO_STAGE, STAGING);
	STEP(ON_SUCCESS, DO_WAIT_FOR_APPLY, IDLE);
	facts.request.push = facts.same_files = true;
	STEP(ON_CHANGE, DO_STAGE, STAGING);
	STEP(ON_SUCCESS, DO_COMMIT, COMMITTING);
	STEP(ON_SUCCESS, DO_ASK, AWAITING);
	assert_int_equal(rollout.action, ACTION_SIGNAL_ONLY);
	begin();
	facts.allowed_ms = NEVER;
	facts.verdict = ACTION_NONE;
	reach_check();
	STEP(ON_SUCCESS, DO_COMMIT, COMMITTING);
	STEP(ON_SUCCESS, DO_CONFIRM, IDLE);
}

static void a_failure_or_a_timeout_is_retried_and_never_rolled_back(void **state UNUSED)
{
	begin();
	reach_services();
	STEP(ON_FAILURE, DO_RETRY_ACTION, IDLE);
	STEP(ON_TICK, DO_NOTHING, IDLE);
	facts.now_ms = rollout_deadline(&rollout);
	STEP(ON_TICK, DO_ASK_AGAIN, AWAITING);
	STEP(ON_TIMEOUT, DO_PROBE, PROBING);
	STEP(ON_FAILURE, DO_RETRY_ACTION, IDLE);
	assert_int_equal(rollout_deadline(&rollout), facts.now_ms + 400);
	STEP(ON_SERVICE_NEWS, DO_NOTHING, IDLE);
	STEP(ON_TICK, DO_ASK_AGAIN, AWAITING);
	STEP(ON_TIMEOUT, DO_PROBE, PROBING);
	STEP(ON_SUCCESS, DO_RUN, RUNNING);
	assert_int_equal(rollout.current, 2);
}

static void reach_rollback(void)
{
	reach_services();
	STEP(ON_REFUSAL, DO_ROLL_BACK, ROLLING_BACK);
	STEP(ON_SUCCESS, DO_ASK, AWAITING);
	assert_true(rollout.current == 1 && rollout.previous == 0);
}

static void a_refusal_rolls_back_and_skips_verify(void **state UNUSED)
{
	begin();
	reach_rollback();
	assert_int_equal(rollout.live, LIVE_ROLLED_BACK);
	STEP(ON_SUCCESS, DO_RUN, RUNNING);
	STEP(ON_SUCCESS, DO_CONFIRM_ROLLBACK, IDLE);
}

static void only_force_keeps_new_files_in_a_stalemate(void **state UNUSED)
{
	begin();
	reach_rollback();
	facts.refused = true;
	STEP(ON_REFUSAL, DO_RETRY_NEW_FILES, IDLE);
	reach_rollback();
	assert_int_equal(rollout.live, LIVE_STALEMATE);
	STEP(ON_REFUSAL, DO_RETRY_NEW_FILES, IDLE);
	facts.request.force = true;
	reach_services();
	STEP(ON_REFUSAL, DO_RETRY_ACTION, IDLE);
	assert_true(rollout.live == LIVE_FORCED && rollout.current == rollout.last);
}

static void a_boot_resumes_an_action_that_was_cut_short(void **state UNUSED)
{
	begin();
	spec.persist = PERSIST_ALWAYS;
	facts.has_fallback = facts.has_services = true;
	STEP(ON_BOOT, DO_RESTORE, RESTORING);
	STEP(ON_SUCCESS, DO_RESUME, AWAITING);
	assert_int_equal(rollout.grace_end_ms, 6000);
	STEP(ON_REFUSAL, DO_ROLL_BACK, ROLLING_BACK);
}

static void stored_declarations_wait_for_the_mounted_ones(void **state UNUSED)
{
	begin();
	spec.persist = PERSIST_IF_POSSIBLE;
	spec.declarations = true;
	STEP(ON_BOOT, DO_RESTORE, RESTORING);
	STEP(ON_SUCCESS, DO_NOTHING, IDLE);
	STEP(ON_CHANGE, DO_STAGE, STAGING);
	STEP(ON_REFUSAL, DO_REJECT, IDLE);
	STEP(ON_TICK, DO_DECLARE, DECLARING);
	STEP(ON_SUCCESS, DO_AWAIT, AWAITING);
	STEP(ON_SUCCESS, DO_CONFIRM, IDLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_good_change_takes_every_step_once),
		TEST(a_change_that_is_turned_away_leaves_the_live_files),
		TEST(force_overrides_a_hold_but_no_rejection_and_no_first_start),
		TEST(a_rate_limit_delays_only_an_action_that_nobody_asked_for),
		TEST(a_failure_or_a_timeout_is_retried_and_never_rolled_back),
		TEST(a_refusal_rolls_back_and_skips_verify),
		TEST(only_force_keeps_new_files_in_a_stalemate),
		TEST(a_boot_resumes_an_action_that_was_cut_short),
		TEST(stored_declarations_wait_for_the_mounted_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
