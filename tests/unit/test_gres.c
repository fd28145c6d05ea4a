/* What gres.conf gives a node, and what in it would end a slurmd. */
#include "unit.h"

#include "hook/slurm/conf/gres.h"

/* Frees the list. The caller frees the text. */
static char *describe(struct gres_list list)
{
	struct buffer text = {0};

	buffer_add(&text, "");
	for (size_t i = 0; i < list.count; i++)
		buffer_printf(&text, "[%s|%s|%jd]", list.items[i].name, list.items[i].type,
			      (intmax_t)list.items[i].count);
	gres_list_free(&list);
	return buffer_take(&text);
}

static bool is_cut(const char *before, const char *after)
{
	AUTO_GRES_LIST struct gres_list old = gres_list_parse(before);
	AUTO_GRES_LIST struct gres_list new = gres_list_parse(after);

	return gres_is_cut(&old, &new);
}

static void lists_are_parsed_and_counted(void **state UNUSED)
{
	AUTO_GRES_LIST struct gres_list list = gres_list_parse("gpu:a:2,gpu:b:3,gpux:9");

	assert_owned(describe(gres_list_parse("nic,gpu:a100:2(S:0,1)")), "[gpu|a100|2][nic||1]");
	assert_owned(describe(gres_list_parse("gpu:0,mem:2G,gpu:3g.20gb")),
		     "[gpu|3g.20gb|1][mem||2147483648]");
	assert_owned(describe(gres_list_parse(NULL)), "");
	assert_int_equal(gres_count(&list, "gpu"), 5);
}

static void fatal_lines_are_found(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"# ok\nname=gpu File=/d[0-1] Count=2\nName=mps File=/d0 Count=100", ""},
		{"Name=gpu Flie=/d", "g:1: unknown key Flie; did you mean File?"},
		{"Type=a Name=gpu",
		 "g:1: a line starts with Name, NodeName or AutoDetect, not Type"},
		{"Name=gpu File=/d[1-0]", "g:1: /d[1-0] is not a valid list of files"},
		{"Name=nic Count=many", "g:1: Count=many is not a number"},
		{"Name=gpu MultipleFiles=/d",
		 "g:1: MultipleFiles takes two files or more, and no File beside it"},
		{"Name=gpu File=/d Count=2",
		 "g:1: Count=2 does not match the files that the line names"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_CONF struct conf gres = {0};
		AUTO_BUFFER struct buffer error = {0};

		conf_append(&gres, "g", 1, cases[i][0]);
		assert_int_equal(gres_check(&gres, &error), *cases[i][1] != '\0' ? -1 : 0);
		assert_text(&error, cases[i][1]);
	}
}

static void node_gets_only_its_own_lines(void **state UNUSED)
{
	AUTO_CONF struct conf gres = {0};
	AUTO_BUFFER struct buffer error = {0};
	bool detected;

	conf_append(&gres, "g", 1,
		    "AutoDetect=nvml\nName=nic Count=1K\n"
		    "NodeName=n[1-2] AutoDetect=off Name=gpu Type=a File=d[0-1]\n");
	assert_owned(describe(gres_of_node(&gres, "n2", &detected)), "[gpu|a|2][nic||1024]");
	assert_false(detected);
	assert_owned(describe(gres_of_node(&gres, "n3", &detected)), "[nic||1024]");
	assert_true(detected);
	put("d0", "");
	assert_int_equal(gres_check_devices(&gres, "n3", &error), 0);
	assert_int_equal(gres_check_devices(&gres, "n1", &error), -1);
	assert_contains(buffer_text(&error), "g:3: this node has no device d1;");
}

static void cut_is_fewer_of_any_kind(void **state UNUSED)
{
	assert_true(is_cut("gpu:2", "gpu:1,nic:5"));
	assert_true(is_cut("gpu:a:2", "gpu:b:2"));
	assert_false(is_cut("gpu:2", "gpu:a:1,gpu:b:1"));
	assert_true(is_cut("gpu:a:2", "gpu:a:1,gpu:ab:3"));
	assert_false(is_cut("", "gpu:1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lists_are_parsed_and_counted),
		TEST(fatal_lines_are_found),
		TEST_IN_SCRATCH(node_gets_only_its_own_lines),
		TEST(cut_is_fewer_of_any_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
