/* PID 1 loads the declarations, so no shape of them may take much longer than plain values do. */
#include "unit.h"

#include <time.h>

#include "lib/spec/spec.h"

#define RUNS "type: longrun, command: x"

enum { MOST_TIMES_SLOWER = 8 };

/* A piece is a format that is repeated, with the count so far for each %d. */
struct shape {
	const char *name;
	int files;
	struct {
		const char *format;
		int count;
	} pieces[6];
	const char *refusal;
};

static const struct shape plain = {
	"plain values", 19, {{"k: [", 1}, {"[{a: b}, c, d, e, f, g, h, i], ", 1000}, {"]", 1}}};

static const struct shape shapes[] = {
	{"large maps", 19, {{"other:\n", 1}, {"  key-%08d: x\n", 4900}}},
	{"unknown sections", 19, {{"a-section-of-some-other-program-%08d: x\n", 4900}}},
	{"merge keys",
	 1,
	 {{"a: &a {", 1}, {"key-%08d: x, ", 4900}, {"}\nb: {<<: [", 1}, {"*a, ", 39}, {"]}", 1}}},
	{"merges of long keys",
	 1,
	 {{"a: &a {? %0400000d: x}\nb: [", 1},
	  {"{<<: [*a, *a, *a, *a, *a, *a, *a, *a]}, ", 4900},
	  {"]", 1}},
	 "more than 16 MiB"},
	{"aliases",
	 19,
	 {{"a: [", 1},
	  {"&anchor-%08d x, ", 4900},
	  {"]\nb: [", 1},
	  {"*anchor-00000000, ", 4900},
	  {"]", 1}}},
	{"tag directives", 1, {{"%%TAG !%d! x\n", 60000}, {"---\n", 1}}, "%TAG is not supported"},
	{"variables",
	 19,
	 {{"s6: {a: {" RUNS ", env: {", 1}, {"NAME_%d_%d: x, ", 4900}, {"}}}", 1}}},
	{"file rules",
	 19,
	 {{"watch: {w: {from: /w, files: {", 1}, {"file-%d-%d: {}, ", 4900}, {"}}}", 1}}},
	{"names of other roles",
	 1,
	 {{"compute: {s6: {", 1},
	  {"other-%08d: {}, ", 4900},
	  {"}}\ns6: {a: {" RUNS ", after: '", 1},
	  {"other-00004899 ", 60000},
	  {"'}}", 1}}},
	{"dense dependencies",
	 1,
	 {{"all: &all '", 1},
	  {"s%d ", 200},
	  {"'\ns6:\n", 1},
	  {"  s%d: {" RUNS "}\n", 200},
	  {"  t%d: {" RUNS ", depends: *all}\n", 140},
	  {"  u%d: {" RUNS ", depends: slurmd}\n", 140}}},
	{"dense watches",
	 1,
	 {{"all: &all '", 1},
	  {"s%d ", 450},
	  {"'\ns6:\n", 1},
	  {"  s%d: {" RUNS "}\n", 450},
	  {"watch:\n", 1},
	  {"  w%d: {from: /w, restart: *all}\n", 200}}},
	{"many settings",
	 1,
	 {{"watch: {w: {settings: '", 1}, {"k%d ", 50000}, {"'}}\n", 1}, {"--- {}\n", 4000}},
	 "more than 200 settings"},
	{"one large setting for many watches",
	 1,
	 {{"k: [", 1},
	  {"[a, b, c, d, e, f, g, h, i], ", 4900},
	  {"]\nwatch:\n", 1},
	  {"  w%d: {settings: k}\n", 100}},
	 "more than 200000 values"},
};

static clock_t time_to_load(const struct shape *shape)
{
	AUTO_BUFFER struct buffer error = {0};
	AUTO_SPEC struct spec spec = {0};
	clock_t taken;

	assert_int_equal(tree_remove("init"), 0);
	for (int file = 0; file < shape->files; file++) {
		AUTO_FREE char *path = string_format("init/%d.yaml", file);
		AUTO_BUFFER struct buffer text = {0};

		for (size_t i = 0; i < COUNT_OF(shape->pieces); i++)
			for (int count = 0; count < shape->pieces[i].count; count++)
				buffer_printf(&text, shape->pieces[i].format, count, file);
		put(path, text.data);
	}
	taken = clock();
	spec_load(&spec, "login", "init", &error);
	taken = clock() - taken;
	print_message("# %s: %ld ms\n", shape->name, taken * 1000 / CLOCKS_PER_SEC);
	if (shape->refusal != NULL)
		assert_contains(buffer_text(&error), shape->refusal);
	else
		assert_text(&error, "");
	return taken;
}

static void no_shape_is_much_slower_than_plain_values(void **state UNUSED)
{
	clock_t limit = time_to_load(&plain) * MOST_TIMES_SLOWER;

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		assert_true(time_to_load(&shapes[i]) < limit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(no_shape_is_much_slower_than_plain_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
