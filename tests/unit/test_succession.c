/* When a controller takes the volume's lock, and when it gives it up. */
#include "unit.h"

#include "hook/controller/lock/succession.h"

enum { TIMEOUT_MS = 50000 };

static struct claimant standby_after(int64_t unchanged_ms)
{
	return (struct claimant){.rank = 1,
				 .has_backups = true,
				 .is_fit = true,
				 .timeout_ms = TIMEOUT_MS,
				 .was_seen_held = true,
				 .unchanged_ms = unchanged_ms};
}

static void timeout_leaves_time_to_take_over(void **state UNUSED)
{
	assert_int_equal(succession_timeout_ms(60), TIMEOUT_MS);
	assert_int_equal(succession_timeout_ms(5), 8000);
	assert_int_equal(succession_timeout_ms(0), succession_timeout_ms(120));
}

static void only_a_silent_holder_with_backups_loses_its_lock(void **state UNUSED)
{
	struct claimant claimant = standby_after(TIMEOUT_MS - 1);

	assert_int_equal(succession_claim(&claimant), CLAIM_NOT);
	claimant.unchanged_ms++;
	assert_int_equal(succession_claim(&claimant), CLAIM_BREAK);
	claimant.has_backups = false;
	assert_int_equal(succession_claim(&claimant), CLAIM_NOT);
}

static void an_unfit_standby_takes_nothing(void **state UNUSED)
{
	struct claimant claimant = standby_after(TIMEOUT_MS);

	claimant.is_fit = false;
	assert_int_equal(succession_claim(&claimant), CLAIM_NOT);
	claimant.is_free = true;
	assert_int_equal(succession_claim(&claimant), CLAIM_NOT);
}

static void the_primary_comes_first_when_all_start_together(void **state UNUSED)
{
	struct claimant claimant = standby_after(TIMEOUT_MS - 1);

	claimant.is_free = true;
	assert_int_equal(succession_claim(&claimant), CLAIM_TAKE);
	claimant.was_seen_held = false;
	assert_int_equal(succession_claim(&claimant), CLAIM_NOT);
	claimant.rank = 0;
	claimant.unchanged_ms = 0;
	assert_int_equal(succession_claim(&claimant), CLAIM_TAKE);
}

static void control_goes_only_to_a_fit_controller(void **state UNUSED)
{
	struct handover handover = {.rank = 1, .timeout_ms = TIMEOUT_MS, .other_wants = true};

	assert_int_equal(succession_yield(&handover), YIELD_NOT);
	handover.other_is_fit = true;
	assert_int_equal(succession_yield(&handover), YIELD_TO_SENIOR);
	handover.other_rank = 2;
	assert_int_equal(succession_yield(&handover), YIELD_NOT);
}

static void a_slurmctld_that_only_loads_keeps_control(void **state UNUSED)
{
	struct handover handover = {.other_rank = 1,
				    .timeout_ms = TIMEOUT_MS,
				    .other_is_fit = true,
				    .down_ms = TIMEOUT_MS};

	assert_int_equal(succession_yield(&handover), YIELD_NOT);
	handover.is_failing = true;
	assert_int_equal(succession_yield(&handover), YIELD_FAILING);
	handover.down_ms--;
	assert_int_equal(succession_yield(&handover), YIELD_NOT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(timeout_leaves_time_to_take_over),
		TEST(only_a_silent_holder_with_backups_loses_its_lock),
		TEST(an_unfit_standby_takes_nothing),
		TEST(the_primary_comes_first_when_all_start_together),
		TEST(control_goes_only_to_a_fit_controller),
		TEST(a_slurmctld_that_only_loads_keeps_control),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
