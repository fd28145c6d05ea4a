/* Slurm's releases and their protocol numbers. */
#include "unit.h"

#include "hook/controller/upgrade.h"

static void versions_and_protocols_correspond(void **state UNUSED)
{
	static const char *const names[] = {"22.05", "23.02", "23.11", "24.05", "24.11", "25.05"};

	for (int i = 0; i < (int)COUNT_OF(names); i++) {
		AUTO_FREE char *version = string_format("%s.5", names[i]);

		assert_int_equal(release_protocol(version), 38 + i);
		assert_owned(release_name(38 + i), names[i]);
	}
	assert_int_equal(release_protocol("unknown"), 0);
	assert_int_equal(release_reach(41), 2);
	assert_int_equal(release_reach(42), 3);
}

static void state_is_as_new_as_its_newest_file(void **state UNUSED)
{
	put("part_state", "long enough, but not a state file");
	assert_int_equal(release_of_state("."), 0);
	put_bytes("job_state", "\0\0\0\021PROTOCOL_VERSION\0\052\0", 23);
	put_bytes("node_state", "\0\0\0\021PROTOCOL_VERSION\0\050\0", 23);
	assert_int_equal(release_of_state("."), 42);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(versions_and_protocols_correspond),
		TEST_IN_SCRATCH(state_is_as_new_as_its_newest_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
