/* The rules for the tenant's block. */
#include "unit.h"

#include "hook/check/extra.h"

/* Gives the problems, or else the resulting slurm.conf. The caller frees it. */
static char *apply(const char *text)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_LIST struct list reserved = {0};
	AUTO_BUFFER struct buffer block = {0};
	struct buffer outcome = {0};

	conf_append(&conf, "slurm.conf", 1, "MinJobAge=1\n");
	extra_reserved_keys("/nonexistent", &reserved, &outcome);
	buffer_add(&block, text);
	if (extra_apply(&block, &reserved, &conf, &outcome) == 0) {
		assert_text(&outcome, "");
		conf_render(&conf, &outcome);
	} else {
		assert_int_equal(conf.count, 1);
		assert_string_equal(conf.lines[0].text, "MinJobAge=1");
	}
	return buffer_take(&outcome);
}

static void assert_outcome(const char *text, const char *part)
{
	AUTO_FREE char *outcome = apply(text);

	assert_contains(outcome, part);
}

static void settings_replace_the_operators(void **state UNUSED)
{
	assert_owned(apply(""), "MinJobAge=1\n");
	assert_owned(apply("\xef\xbb\xbf# why\r\n\r\n minjobage = 5\r\nA=b=c,d"),
		     "# MinJobAge=1\nminjobage=5\nA=b=c,d\n");
}

static void each_of_the_46_reserved_keys_is_refused(void **state UNUSED)
{
	AUTO_LIST struct list keys = {0};

	extra_reserved_keys("/nonexistent", &keys, &(struct buffer){0});
	list_sort_unique(&keys);
	assert_int_equal(keys.count, 46);
	for (size_t i = 0; i < keys.count; i++) {
		AUTO_FREE char *line = string_format("%s=x", keys.items[i]);

		assert_outcome(line, "is managed by the platform and cannot be overridden");
	}
}

static void each_rule_has_its_message(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"Include /a", "\"Include /a\" is not a valid Key=Value line"},
		{"A=", "\"A=\" is not a valid Key=Value line"},
		{"=1", "\"=1\" is not a valid Key=Value line"},
		{"1A=1", "1A is not a valid slurm.conf key"},
		{"Prolog+=x", "Prolog+ is not a valid slurm.conf key"},
		{"AUTHTYPE=x", "AUTHTYPE is managed by the platform"},
		{"ControlMachine=x", "(it stands for SlurmctldHost)"},
		{"NodeSet=x", "(it stands for NodeName)"},
		{"BcastParameters=a\nSbcastParameters=b", "is set more than once; line 1"},
	};
	static const char *const values[] = {"A=1 B=2", "A=1\tB=2", "A=1\rB=2\n", "A=1#",
					     "A=1\\",	"A=1;",	    "A=`",	  "A=\xc3\xa9"};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_outcome(cases[i][0], cases[i][1]);
	for (size_t i = 0; i < COUNT_OF(values); i++)
		assert_outcome(values[i],
			       "the value for A contains characters that are not allowed");
}

static void all_problems_come_at_once_with_their_lines(void **state UNUSED)
{
	assert_owned(apply("MinJobAge=2\n\nword\nProlog=x\nminjobage=3\n"),
		     "extra.conf:3: \"word\" is not a valid Key=Value line\n"
		     "extra.conf:4: Prolog is managed by the platform and cannot be overridden\n"
		     "extra.conf:5: minjobage is set more than once; line 1 has it too");
}

static void limits_hold_at_their_boundaries(void **state UNUSED)
{
	static const struct {
		const char *before, *after;
		size_t most;
		const char *problem;
	} cases[] = {
		{"", "=1", 64, "is not a valid slurm.conf key"},
		{"A=", "", 512, "the value for A is over 512 characters"},
		{"#", "", 8191, "the block has 8193 bytes and exceeds the maximum size of 8 KB"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *fill = repeated('a', cases[i].most + 1);
		AUTO_FREE char *over =
			string_format("%s%s%s", cases[i].before, fill, cases[i].after);
		AUTO_FREE char *fits =
			string_format("%s%s%s", cases[i].before, fill + 1, cases[i].after);

		assert_outcome(fits, "MinJobAge=1\n");
		assert_outcome(over, cases[i].problem);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(settings_replace_the_operators),
		TEST(each_of_the_46_reserved_keys_is_refused),
		TEST(each_rule_has_its_message),
		TEST(all_problems_come_at_once_with_their_lines),
		TEST(limits_hold_at_their_boundaries),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
