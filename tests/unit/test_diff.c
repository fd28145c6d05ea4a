/* What counts as a difference between two versions of slurm.conf. */
#include "unit.h"

#include "hook/slurm/conf/diff.h"

/* Each difference as "NAME: BEFORE > AFTER;". */
static char *describe(const char *before_text, const char *after_text)
{
	AUTO_CONF struct conf before = {0};
	AUTO_CONF struct conf after = {0};
	AUTO_DIFF struct diff diff = {0};
	struct buffer text = {0};

	conf_append(&before, SLURM_CONF, 1, before_text);
	conf_append(&after, SLURM_CONF, 1, after_text);
	diff_confs(&diff, SLURM_CONF, &before, &after);
	buffer_add(&text, "");
	for (size_t i = 0; i < diff.count; i++) {
		const struct difference *item = &diff.items[i];
		AUTO_FREE char *name = diff_name(item);

		buffer_printf(&text, "%s: %s > %s;", name, item->before ? item->before : "-",
			      item->after ? item->after : "-");
	}
	return buffer_take(&text);
}

static void the_way_that_a_setting_is_written_makes_no_difference(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"MinJobAge=5\nKillWait=9", "# note\nkillwait = 9\n\nMINJOBAGE=5 # note"},
		{"MinJobAge=1\nMinJobAge=5", "MinJobAge=5"},
		{"CryptoType=cred/munge", "CredType=cred/munge"},
		{"PartitionName=a Shared=NO MaxTime=5",
		 "PartitionName=a MaxTime=5 OverSubscribe=NO"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *found = describe(cases[i][0], cases[i][1]);

		assert_string_equal(found, "");
	}
}

static void each_difference_has_its_name_and_both_values(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{"MinJobAge=5", "MinJobAge=6", "MinJobAge: 5 > 6;"},
		{"MinJobAge=5", "KillWait=9", "KillWait: - > 9;MinJobAge: 5 > -;"},
		{"Prolog=/a\nProlog=/b", "Prolog=/b", "Prolog: /a /b > /b;"},
		{"PartitionName=DEFAULT MaxTime=5\nPartitionName=a",
		 "PartitionName=DEFAULT MaxTime=6\nPartitionName=a",
		 "PartitionName=DEFAULT MaxTime: 5 > 6;"},
		{"PartitionName=a MaxTime=5", "", "PartitionName=a: MaxTime=5 > -;"},
		{"JobCompPass=old", "JobCompPass=new", "JobCompPass: (hidden) > (hidden);"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *found = describe(cases[i][0], cases[i][1]);

		assert_string_equal(found, cases[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_way_that_a_setting_is_written_makes_no_difference),
		TEST(each_difference_has_its_name_and_both_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
