/* Reading slurm.conf as Slurm does. */
#include "unit.h"

#include "hook/slurm/conf/conf.h"

static void read_text(struct conf *conf, const char *text)
{
	AUTO_BUFFER struct buffer error = {0};
	int result;

	put("slurm.conf", text);
	result = conf_read(conf, ".", "slurm.conf", &error);
	assert_text(&error, "");
	assert_int_equal(result, 0);
}

static void values_are_read_however_they_are_written(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"Key=v", "v"},
		{"\xef\xbb\xbfKey=v\r\n", "v"},
		{"\tKEY\t = v \t\n", "v"},
		{"Key=old\nOther=1 key=new\n", "new"},
		{"Key=v#comment\n", "v"},
		{"Key=a\\#b\n", "a#b"},
		{"Key=\"a b\" Other=1\n", "a b"},
		{"Key=a,\\\nb\n", "a,b"},
		{"Key=a,\\ \r\nb\r\n", "a,b"},
		{"Key=\"a \\\nb\"\n", "a b"},
		{"Key=a=b\n", "a=b"},
		{"# comment \\\nKey=v\n", "v"},
		{"#Key=v\n", "(null)"},
		{"NodeName=n Key=v\n", "(null)"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_CONF struct conf conf = {0};

		read_text(&conf, cases[i][0]);
		assert_string_equal(or_null(conf_get(&conf, "Key")), cases[i][1]);
	}
}

static void includes_are_found_among_the_mounted_files(void **state UNUSED)
{
	static const char *const texts[] = {
		"Include lab.conf",
		"include\t./lab.conf # why\r\n",
		"INCLUDE /etc/slurm/lab.conf\n",
		"Include /config/slurm/lab.conf\n",
		"ClusterName=LAB\nInclude %c.conf\n",
	};

	put("lab.conf", "\nKey=v");
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		AUTO_CONF struct conf conf = {0};
		AUTO_BUFFER struct buffer finding = {0};

		read_text(&conf, texts[i]);
		conf_say(conf_find(&conf, "Key"), &finding, "here");
		assert_text(&finding, "lab.conf:2: here");
	}
}

static void bad_includes_are_refused_at_their_line(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"A=1\nInclude gone\n", "slurm.conf:2: Include of gone, which is missing"},
		{"Include slurm.conf\n", "slurm.conf:1: Includes go more than 16 deep"},
		{"Include *.conf\n", "slurm.conf:1: Slurm does not expand the pattern *.conf"},
		{"Include a b\n", "slurm.conf:1: Include takes one file name"},
		{"Include sub\n", "slurm.conf:1: Include of sub, which is not a file"},
		{"Include sub/wide\n", "sub/wide: has NUL bytes"},
	};

	put_bytes("sub/wide", "A\0=\0", 4);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_CONF struct conf conf = {0};
		AUTO_BUFFER struct buffer error = {0};

		put("slurm.conf", cases[i][0]);
		assert_int_equal(conf_read(&conf, ".", "slurm.conf", &error), -1);
		assert_contains(buffer_text(&error), cases[i][1]);
	}
}

static void rendered_lines_lead_back_to_their_source(void **state UNUSED)
{
	static const char *const places[] = {"slurm.conf:1", "slurm.conf:1", "slurm.conf:3",
					     "more:1", "slurm.conf:4"};
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer text = {0};

	put("more", "B=2");
	read_text(&conf, "A=1,\\\r\n2\r\nInclude more\nC=3");
	conf_render(&conf, &text);
	assert_text(&text, "A=1,\\\n2\n# Include more\nB=2\nC=3\n");
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		const struct conf_line *line = conf_line_at(&conf, i + 1);

		assert_owned(string_format("%s:%zu", line->file, line->number), places[i]);
	}
	assert_null(conf_line_at(&conf, 6));
}

static void final_backslash_does_not_join_the_next_file(void **state UNUSED)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer text = {0};

	put("more", "A=1\\");
	read_text(&conf, "Include more\nB=2\n");
	conf_render(&conf, &text);
	assert_text(&text, "# Include more\nA=1\\\n\nB=2\n");
}

static void options_and_repeated_keys_are_looked_up(void **state UNUSED)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_LIST struct list values = {0};

	conf_append(&conf, "f", 1, "Flags=defer,Depth=5\nProlog=a\nprolog=b\n");
	assert_true(conf_has_option(&conf, "flags", "DEFER"));
	assert_false(conf_has_option(&conf, "Flags", "def"));
	assert_owned(conf_get_option(&conf, "Flags", "depth"), "5");
	conf_get_all(&conf, "Prolog", &values);
	assert_list(&values, "a|b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(values_are_read_however_they_are_written),
		TEST_IN_SCRATCH(includes_are_found_among_the_mounted_files),
		TEST_IN_SCRATCH(bad_includes_are_refused_at_their_line),
		TEST_IN_SCRATCH(rendered_lines_lead_back_to_their_source),
		TEST_IN_SCRATCH(final_backslash_does_not_join_the_next_file),
		TEST(options_and_repeated_keys_are_looked_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
