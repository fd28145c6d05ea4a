/* Staging a generation, making it live, and keeping it on the volume. */
#include "unit.h"

#include <sys/stat.h>

#include "lib/stage/generation.h"
#include "lib/stage/store.h"

#define STORED "store/generations/login/w"

static struct file_spec key_rule = {.entry.name = (char *)"*.key", .secret = true};
static void *rules[] = {&key_rule};
static const struct watch_spec base = {.entry.name = (char *)"w", .files = {rules, 1}};

/* Volumes in use hold this format, so the text must never be changed to suit the code. */
static const char format_1[] =
	"7 4 files/a\nA=1\n\n"
	"10 3 source/w/a\nA=0\n"
	"sha256 647570ed6dda5be2b468ed41393a8dc24c20097a528d2d7fd38ccd2c3e2d2da4\n";

static void use_store(const char *scratch)
{
	AUTO_FREE char *store = path_join(scratch, "store");

	assert_int_equal(setenv("SLURM_INIT_STORE_DIR", store, 1), 0);
}

static void stage(const char *directory, const char *current, const struct watch_spec *layer)
{
	AUTO_SNAPSHOT struct snapshot snapshot = {.digest = "d1"};
	AUTO_BUFFER struct buffer error = {0};

	assert_int_equal(fileset_read(&snapshot.set, "mount"), 0);
	assert_int_equal(generation_stage(directory, current, &base, layer, &snapshot, &error), 0);
}

static void assert_load(int result, const char *why)
{
	AUTO_BUFFER struct buffer error = {0};

	assert_int_equal(store_load("login", base.entry.name, STORE_LATEST, "back", &error),
			 result);
	assert_contains(buffer_text(&error), why);
}

static mode_t mode_of(const char *path)
{
	struct stat status = {0};

	assert_int_equal(stat(path, &status), 0);
	return status.st_mode & 0777;
}

static void modes_come_from_rules_and_content(void **state UNUSED)
{
	put("mount/a", "A=1");
	put("mount/run", "#!/bin/sh");
	put("mount/jwt.key", "secret");
	stage("g", NULL, &base);
	assert_int_equal(mode_of("g/files/a"), 0644);
	assert_int_equal(mode_of("g/files/run"), 0755);
	assert_int_equal(mode_of("g/files/jwt.key"), 0600);
}

static void staging_a_layer_keeps_the_others(void **state UNUSED)
{
	const struct watch_spec layer = {.entry.name = (char *)"extra"};

	put("mount/a", "base");
	stage("g", NULL, &base);
	put("mount/a", "layer");
	stage("h", "g", &layer);
	assert_file("h/files/a", "base");
	assert_file("h/source/extra/a", "layer");
	assert_true(generation_same_files("g", "h"));
}

static void swap_never_replaces_the_users_files(void **state)
{
	AUTO_FREE char *to = path_join(*state, "live");
	AUTO_FREE char *generation = path_join(*state, "watch/1");
	AUTO_BUFFER struct buffer error = {0};
	const struct watch_spec watch = {.to = to};

	put("watch/1/files/a", "ours");
	put("live/a", "theirs");
	assert_int_equal(generation_swap(generation, &watch, &error), -1);
	assert_file("live/a", "theirs");
	assert_int_equal(unlink("live/a"), 0);
	assert_int_equal(generation_swap(generation, &watch, &error), 0);
	assert_file("live/a", "ours");
	generation_withdraw(&watch);
	assert_false(file_exists("live"));
}

static void stored_generation_comes_back_without_secrets(void **state)
{
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list paths = {0};
	char digest[DIGEST_SIZE];

	use_store(*state);
	assert_load(0, "");
	put("mount/sub/a b", "1\nsha256 x\n");
	put("mount/jwt.key", "secret");
	stage("g", NULL, &base);
	assert_int_equal(store_save("login", &base, STORE_LATEST, "g", &error), 0);
	assert_load(1, "");
	assert_int_equal(tree_list("back", &paths), 0);
	assert_list(&paths, "files/sub/a b|notes/stamp|source/w/..digest|source/w/sub/a b");
	assert_file("back/files/sub/a b", "1\nsha256 x\n");
	generation_digest("back", "w", digest);
	assert_string_equal(digest, "d1");
	store_forget("login", base.entry.name, STORE_LATEST);
	assert_load(0, "");
}

static void format_1_archive_is_still_read(void **state)
{
	use_store(*state);
	put("store/format", "1\n");
	put(STORED, format_1);
	assert_load(1, "");
	assert_file("back/files/a", "A=1\n");
	assert_file("back/source/w/a", "A=0");
}

static void damaged_archive_is_set_aside(void **state)
{
	AUTO_FREE char *changed = string_copy(format_1);

	use_store(*state);
	for (size_t length = 0; length < strlen(format_1); length++) {
		put_bytes(STORED, format_1, length);
		assert_load(-1, "is damaged");
	}
	changed[strcspn(changed, "A")] = 'B';
	put(STORED, changed);
	assert_load(-1, "is damaged");
	assert_file(STORED "+damaged", changed);
	assert_false(file_exists("back"));
	assert_load(0, "");
}

static void unknown_format_is_neither_read_nor_written(void **state)
{
	AUTO_BUFFER struct buffer error = {0};

	use_store(*state);
	put("store/format", "99\n");
	put(STORED, "from the future");
	put("g/files/a", "1");
	assert_load(-1, "is in format 99");
	assert_int_equal(store_save("login", &base, STORE_LATEST, "g", &error), -1);
	assert_file(STORED, "from the future");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(modes_come_from_rules_and_content),
		TEST_IN_SCRATCH(staging_a_layer_keeps_the_others),
		TEST_IN_SCRATCH(swap_never_replaces_the_users_files),
		TEST_IN_SCRATCH(stored_generation_comes_back_without_secrets),
		TEST_IN_SCRATCH(format_1_archive_is_still_read),
		TEST_IN_SCRATCH(damaged_archive_is_set_aside),
		TEST_IN_SCRATCH(unknown_format_is_neither_read_nor_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
