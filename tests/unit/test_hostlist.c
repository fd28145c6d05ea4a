/* Slurm's host lists. */
#include "unit.h"

#include "hook/slurm/conf/hostlist.h"

static void expand_and_contains_agree(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"", ""},
		{"a,b c,,d", "a|b|c|d"},
		{"n[9-11]", "n9|n10|n11"},
		{"n[08-10,1]", "n08|n09|n10|n1"},
		{"n[0-1],n[001]", "n0|n1|n001"},
		{"r[1-2]n[1,3]x", "r1n1x|r1n3x|r2n1x|r2n3x"},
		{"n[1,11][1-2]", "n11|n12|n111|n112"},
	};
	static const char *const probes[] = {"a",    "n",    "n0",   "n00",   "n1",  "n01",
					     "n001", "n8",   "n08",  "n9",    "n09", "n010",
					     "n12",  "n110", "r1n1", "r1n2x", ""};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_LIST struct list names = {0};

		assert_true(hostlist_expand(cases[i][0], &names));
		assert_list(&names, cases[i][1]);
		for (size_t j = 0; j < names.count; j++)
			assert_true(hostlist_contains(cases[i][0], names.items[j]));
		for (size_t j = 0; j < COUNT_OF(probes); j++)
			assert_int_equal(hostlist_contains(cases[i][0], probes[j]),
					 list_has(&names, probes[j]));
	}
}

static void malformed_lists_are_refused(void **state UNUSED)
{
	static const char *const texts[] = {"n[",
					    "n]",
					    "n[]",
					    "n[2-1]",
					    "n[a]",
					    "n[1-]",
					    "n[1,]",
					    "n[[1]]",
					    "n[1234567890123456789]",
					    "[1][1][1][1][1][1][1][1][1]"};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		AUTO_LIST struct list names = {0};

		assert_false(hostlist_expand(texts[i], &names));
	}
}

static void only_expansion_has_a_limit(void **state UNUSED)
{
	AUTO_LIST struct list names = {0};

	assert_true(hostlist_expand("n[1-131072]", &names));
	assert_false(hostlist_expand("one-more", &names));
	assert_true(hostlist_contains("n[1-999999999999]", "n999999999998"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(expand_and_contains_agree),
		TEST(malformed_lists_are_refused),
		TEST(only_expansion_has_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
