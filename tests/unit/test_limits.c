/* The limits of docs/reference/limits.md: input at each is taken, and input past it is refused by
 * name. */
#include "unit.h"

#include "hook/maintenance/windows.h"
#include "hook/slurm/conf/gres.h"
#include "hook/slurm/conf/hostlist.h"
#include "hook/slurm/conf/nodes.h"
#include "hook/sssd/ini.h"
#include "lib/spec/spec.h"
#include "lib/stage/snapshot.h"

#define MOST_HOSTS "n[1-131072]"

typedef int reader(const char *text, struct buffer *error);

/* Adds the format so many times, with the count so far for each %d. */
static void add_many(struct buffer *text, const char *format, int count)
{
	for (int i = 0; i < count; i++)
		buffer_printf(text, format, i, i);
}

static void assert_taken(reader *read_it, const struct buffer *text)
{
	AUTO_BUFFER struct buffer error = {0};
	int result = read_it(buffer_text(text), &error);

	assert_text(&error, "");
	assert_int_equal(result, 0);
}

static void assert_refused(reader *read_it, const struct buffer *text, const char *why)
{
	AUTO_BUFFER struct buffer error = {0};

	assert_int_equal(read_it(buffer_text(text), &error), -1);
	assert_contains(buffer_text(&error), why);
}

/* With `most` pieces between head and tail it is taken, and with one more it is not. */
static void assert_limit(reader *read_it, const char *head, const char *piece, int most,
			 const char *tail, const char *why)
{
	for (int count = most; count <= most + 1; count++) {
		AUTO_BUFFER struct buffer text = {0};

		buffer_add(&text, head);
		add_many(&text, piece, count);
		buffer_add(&text, tail);
		if (count == most)
			assert_taken(read_it, &text);
		else
			assert_refused(read_it, &text, why);
	}
}

static int read_conf(const char *text, struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};

	put("slurm.conf", text);
	return conf_read(&conf, ".", "slurm.conf", error) < 0 ? -1
							      : nodes_read(&nodes, &conf, error);
}

static int read_gres(const char *text, struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};

	conf_append(&conf, "gres.conf", 1, text);
	return gres_check(&conf, error);
}

static int read_ini(const char *text, struct buffer *error)
{
	AUTO_INI struct ini ini = {0};
	AUTO_BUFFER struct buffer rendered = {0};

	if (ini_parse(&ini, "sssd.conf", text, error) < 0)
		return -1;
	ini_render(&ini, &rendered);
	return 0;
}

static int read_windows(const char *text, struct buffer *error)
{
	AUTO_WINDOWS struct windows windows = {0};

	put("maintenance/a", text);
	return windows_read(&windows, "maintenance", error);
}

static int read_yaml(const char *text, struct buffer *error)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer content = {0};

	buffer_add(&content, text);
	return yaml_docs_parse(&docs, "a.yaml", &content, error);
}

static int read_declarations(const char *text, struct buffer *error)
{
	AUTO_SPEC struct spec spec = {0};

	put("init/a.yaml", text);
	return spec_load(&spec, "login", "init", error);
}

/* Writes the files that the text names, and reads the mount. */
static int read_mount(const char *text, struct buffer *error)
{
	char mount[] = "/config/w";
	char *from[] = {mount, NULL};
	const struct watch_spec watch = {.from = {from, 1}};
	AUTO_FREE char *here = get_current_dir_name();
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	AUTO_LIST struct list paths = {0};
	enum snapshot_result result;

	list_split(&paths, text, " ");
	for (size_t i = 0; i < paths.count; i++)
		if (!file_exists(paths.items[i]))
			put(paths.items[i], "");
	result = snapshot_take(&snapshot, &watch, here, NULL);
	buffer_add(error, buffer_text(&snapshot.error));
	return result == SNAPSHOT_TAKEN ? 0 : -1;
}

static void a_mount_has_so_many_files(void **state UNUSED)
{
	assert_limit(read_mount, "", "w/f%d ", 10000, "", "has more than 10,000 files");
}

static void a_mount_goes_so_deep(void **state UNUSED)
{
	assert_limit(read_mount, "w/", "d/", 16, "f", "nested more than 16 directories deep");
}

static void a_mount_has_so_many_bytes(void **state UNUSED)
{
	const struct buffer nothing = {0};

	for (int i = 0; i < 4; i++) {
		AUTO_FREE char *path = string_format("w/%d", i);

		put(path, "");
		assert_int_equal(truncate(path, 16 << 20), 0);
	}
	assert_taken(read_mount, &nothing);
	put("w/more", "x");
	assert_refused(read_mount, &nothing, "or 64 MiB");
	assert_int_equal(truncate("w/0", (16 << 20) + 1), 0);
	assert_refused(read_mount, &nothing, "w/0 is larger than the limit of 16 MiB");
}

static void a_conf_has_so_many_lines_and_includes(void **state UNUSED)
{
	AUTO_FREE char *mebibyte = repeated('#', (1 << 20) - 100);

	put("empty", "");
	put(".a/b", "");
	put("large", mebibyte);
	assert_limit(read_conf, "", "\n", 1000000, "",
		     "slurm.conf:1000001: more than 1000000 lines");
	assert_limit(read_conf, "", "Include empty\n", 10000, "", "number over 10000");
	assert_limit(read_conf, "", "Include large\n", 16, "", "with its Includes, over 16 MiB");
	assert_limit(read_conf, "Include .a/", "/", 251, "b", "a path of over 255 characters");
}

static void includes_go_so_deep(void **state UNUSED)
{
	AUTO_BUFFER struct buffer text = {0};

	for (int depth = 1; depth <= 16; depth++) {
		AUTO_FREE char *name = string_format("%d", depth);
		AUTO_FREE char *next = string_format("Include %d\n", depth + 1);

		put(name, depth < 16 ? next : "");
	}
	buffer_add(&text, "Include 1\n");
	assert_taken(read_conf, &text);
	put("16", "Include 17\n");
	assert_refused(read_conf, &text, "16:1: Includes go more than 16 deep");
}

static void the_clusters_name_cannot_blow_up_an_include(void **state UNUSED)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text, "ClusterName=%0500000d\nInclude ", 0);
	add_many(&text, "%%c", 500000);
	assert_refused(read_conf, &text, "slurm.conf:2: Include of a path of over 255 characters");
}

static void a_host_has_so_long_a_name(void **state UNUSED)
{
	assert_limit(read_conf, "NodeName=n[10-11]", "x", 252, "", "of 255 characters each");
	assert_limit(read_conf, "NodeName=", "x", 253, "[10-11]", "of 255 characters each");
}

static void the_host_lists_of_a_file_add_up(void **state UNUSED)
{
	const char *why = "add up to more than 1048576 names";
	AUTO_BUFFER struct buffer conf = {0};
	AUTO_BUFFER struct buffer gres = {0};
	AUTO_BUFFER struct buffer windows = {0};

	add_many(&conf, "NodeName=a%d NodeAddr=" MOST_HOSTS "\n", 10000);
	assert_refused(read_conf, &conf, why);
	add_many(&gres, "NodeName=" MOST_HOSTS " Name=a%d\n", 10000);
	assert_refused(read_gres, &gres, why);
	add_many(&windows, "w%d: {nodes: '" MOST_HOSTS "', start: 2031-01-15, duration: 1h}\n",
		 500);
	assert_refused(read_windows, &windows, why);
}

/* Trying each range in turn would take 100^8 steps. */
static void ranges_that_overlap_are_matched_once(void **state UNUSED)
{
	AUTO_BUFFER struct buffer text = {0};

	for (int i = 0; i < 8; i++) {
		buffer_add(&text, "n[1");
		add_many(&text, ",1", 99);
		buffer_add(&text, "]");
	}
	assert_true(hostlist_contains(text.data, "n1n1n1n1n1n1n1n1"));
	assert_false(hostlist_contains(text.data, "n1n1n1n1n1n1n1n1x"));
}

static void sssd_has_so_many_keys(void **state UNUSED)
{
	assert_limit(read_ini, "", "[s%d]\nk = v\n", 5000, "", "more than 5000 keys");
	assert_limit(read_ini, "[", "s", 255, "]\nk = v", "name of over 255 characters");
}

static void there_are_so_many_windows(void **state UNUSED)
{
	assert_limit(read_windows, "", "w%d: {nodes: n, start: 2031-01-15, duration: 1h}\n", 500,
		     "", "a:501: more than 500 windows");
}

static void yaml_has_so_many_bytes_entries_and_anchors(void **state UNUSED)
{
	assert_limit(read_yaml, "", "#", 1 << 20, "", "larger than the limit of 1 MiB");
	assert_limit(read_yaml, "", "- x\n", 5000, "", "has more than 5000 entries");
	assert_limit(read_yaml, "", "---\n", 5000, "", "more than 5000 documents");
	assert_limit(read_yaml, "", "--- &a%d x\n", 5000, "", "more than 5000 anchors");
	assert_limit(read_yaml, "<<: {a: 1, b: 2}\n", "k%d: x\n", 4998, "",
		     "has more than 5000 entries");
}

static void aliases_count_for_what_they_stand_for(void **state UNUSED)
{
	AUTO_FREE char *large = string_format("- &a %0524288d\n", 0);
	AUTO_BUFFER struct buffer wide = {0};

	assert_limit(read_yaml, "- &a x\n", "- &a [*a]\n", 63, "",
		     "nested more than 64 levels deep");
	assert_limit(read_yaml, large, "- *a\n", 31, "", "expands to more than 16 MiB");
	buffer_add(&wide, "&a {");
	add_many(&wide, "k%d: x, ", 99);
	buffer_add(&wide, "}\n");
	assert_limit(read_yaml, wide.data, "--- *a\n", 1999, "", "more than 200000 values");
	buffer_add(&wide, "--- {<<: [");
	assert_limit(read_yaml, wide.data, "*a, ", 1998, "]}", "more than 200000 values");
}

static void there_are_so_many_services_and_watches(void **state UNUSED)
{
	static const char *const pieces[] = {
		"--- {s6: {s%d: {type: longrun, command: x}}}\n",
		"--- {watch: {w%d: {from: /config/a, to: /run/w%d}}}\n"};

	/* The built-in ones count too. */
	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		AUTO_BUFFER struct buffer text = {0};

		add_many(&text, pieces[i], 450);
		assert_taken(read_declarations, &text);
		add_many(&text, pieces[i], 501);
		assert_refused(read_declarations, &text, "more than 500 services or watches");
	}
}

static void settings_that_the_check_could_not_read_are_refused(void **state UNUSED)
{
	AUTO_FREE char *head =
		string_format("a: &a %0500000d\ndirectoryService:\n  sudoGroups:\n", 0);

	assert_limit(read_declarations, head, "  - *a\n", 2, "",
		     "are larger than the limit of 1 MiB");
}

static void foreign_sections_do_not_fill_the_log(void **state UNUSED)
{
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer text = {0};

	add_many(&text, "foreign%d:\n", 2000);
	put("init/a.yaml", text.data);
	assert_int_equal(spec_load(&spec, "login", "init", &text), 0);
	assert_contains(spec.notices.items[0], "foreign0, ");
	assert_in_range(strlen(spec.notices.items[0]), 1, 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(a_mount_has_so_many_files),
		TEST_IN_SCRATCH(a_mount_goes_so_deep),
		TEST_IN_SCRATCH(a_mount_has_so_many_bytes),
		TEST_IN_SCRATCH(a_conf_has_so_many_lines_and_includes),
		TEST_IN_SCRATCH(includes_go_so_deep),
		TEST_IN_SCRATCH(the_clusters_name_cannot_blow_up_an_include),
		TEST_IN_SCRATCH(a_host_has_so_long_a_name),
		TEST_IN_SCRATCH(the_host_lists_of_a_file_add_up),
		TEST(ranges_that_overlap_are_matched_once),
		TEST(sssd_has_so_many_keys),
		TEST_IN_SCRATCH(there_are_so_many_windows),
		TEST(yaml_has_so_many_bytes_entries_and_anchors),
		TEST(aliases_count_for_what_they_stand_for),
		TEST_IN_SCRATCH(there_are_so_many_services_and_watches),
		TEST_IN_SCRATCH(settings_that_the_check_could_not_read_are_refused),
		TEST_IN_SCRATCH(foreign_sections_do_not_fill_the_log),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
