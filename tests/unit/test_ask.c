/* Reading what scontrol prints. */
#include "unit.h"

#include "hook/slurm/client/ask.h"

static void field_is_matched_by_its_whole_name(void **state UNUSED)
{
	static const char line[] = "PartitionName=p AllocNodes=ALL Nodes=n[1-2] TRES=cpu=2\n";

	assert_owned(ask_field(line, "PartitionName"), "p");
	assert_owned(ask_field(line, "Nodes"), "n[1-2]");
	assert_owned(ask_field(line, "TRES"), "cpu=2");
	assert_owned(ask_field(line, "Name"), "");
}

static void setting_is_matched_by_its_whole_name(void **state UNUSED)
{
	static const char answer[] = "PrologFlags = Alloc\n\nProlog      = /a b\nLast = 1";

	assert_owned(ask_setting(answer, "prolog"), "/a b");
	assert_owned(ask_setting(answer, "Last"), "1");
	assert_owned(ask_setting(answer, "Flags"), "(null)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(field_is_matched_by_its_whole_name),
		TEST(setting_is_matched_by_its_whole_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
