/* Reading a watch's mounts. */
#include "unit.h"

#include <sys/stat.h>

#include "lib/stage/snapshot.h"

/* `expected` is every "path=content " if the snapshot is taken, and else part of the error. */
static void assert_snapshot(const char *root, enum snapshot_result result, const char *expected)
{
	char mount[] = "/config/w";
	char *from[] = {mount, NULL};
	const struct watch_spec watch = {.from = {from, 1}};
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	AUTO_BUFFER struct buffer files = {0};

	assert_int_equal(snapshot_take(&snapshot, &watch, root, NULL), result);
	for (size_t i = 0; i < snapshot.set.count; i++)
		buffer_printf(&files, "%s=%s ", snapshot.set.files[i].path,
			      buffer_text(&snapshot.set.files[i].content));
	if (result == SNAPSHOT_TAKEN)
		assert_text(&files, expected);
	else
		assert_contains(buffer_text(&snapshot.error), expected);
}

static void missing_mount_has_no_files(void **state)
{
	assert_snapshot(*state, SNAPSHOT_TAKEN, "");
}

static void kubelet_volume_is_read_through_its_data_link(void **state)
{
	put("w/..1/gone", "old");
	put("w/..2/a", "1");
	put("w/..2/sub/b", "2");
	assert_int_equal(symlink("..2", "w/..data"), 0);
	assert_int_equal(symlink("..data/a", "w/a"), 0);
	assert_int_equal(symlink("..data/gone", "w/gone"), 0);
	assert_snapshot(*state, SNAPSHOT_TAKEN, "a=1 sub/b=2 ");
}

static void editors_leftovers_are_passed_over(void **state)
{
	put("w/a", "1");
	put("w/a~", "x");
	put("w/.a.swp", "x");
	assert_snapshot(*state, SNAPSHOT_TAKEN, "a=1 ");
}

static void links_must_stay_in_the_mount(void **state)
{
	put("w/a", "1");
	put("w2/a", "outside");
	assert_int_equal(link_replace("w/b", "a"), 0);
	assert_snapshot(*state, SNAPSHOT_TAKEN, "a=1 b=1 ");
	assert_int_equal(link_replace("w/b", "../w2/a"), 0);
	assert_snapshot(*state, SNAPSHOT_BAD, "w/b is a link that leaves its mount");
	assert_int_equal(link_replace("w/b", "gone"), 0);
	assert_snapshot(*state, SNAPSHOT_BAD, "w/b is a link that leads nowhere");
	assert_int_equal(link_replace("w/..data", "../w2"), 0);
	assert_snapshot(*state, SNAPSHOT_BAD, "w/..data is a link that leaves its mount");
	assert_int_equal(link_replace("w/..1", "../w2"), 0);
	assert_int_equal(link_replace("w/..data", "..1"), 0);
	assert_int_equal(unlink("w/b"), 0);
	assert_snapshot(*state, SNAPSHOT_BAD, "w/..data is a link that leaves its mount");
}

static void fifo_is_refused_without_blocking(void **state)
{
	put("w/a", "1");
	assert_int_equal(mkfifo("w/pipe", 0600), 0);
	assert_snapshot(*state, SNAPSHOT_BAD, "w/pipe is not a regular file");
}

static void volumes_merge_unless_they_disagree(void **state)
{
	put("w/a", "1");
	put("w.d/more/a", "1");
	put("w.d/more/b", "2");
	assert_snapshot(*state, SNAPSHOT_TAKEN, "a=1 b=2 ");
	put("w.d/more/a", "3");
	assert_snapshot(*state, SNAPSHOT_BAD, "a is in two of the merged volumes");
}

static void digest_tells_a_name_from_content(void **state UNUSED)
{
	AUTO_FILESET struct fileset one = {0};
	AUTO_FILESET struct fileset other = {0};
	char first[DIGEST_SIZE], second[DIGEST_SIZE];

	buffer_add(&fileset_add(&one, "a")->content, "bc");
	buffer_add(&fileset_add(&other, "ab")->content, "c");
	fileset_digest(&one, false, first);
	fileset_digest(&other, false, second);
	assert_string_not_equal(first, second);
	fileset_digest(&one, true, second);
	assert_string_not_equal(first, second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(missing_mount_has_no_files),
		TEST_IN_SCRATCH(kubelet_volume_is_read_through_its_data_link),
		TEST_IN_SCRATCH(editors_leftovers_are_passed_over),
		TEST_IN_SCRATCH(links_must_stay_in_the_mount),
		TEST_IN_SCRATCH(fifo_is_refused_without_blocking),
		TEST_IN_SCRATCH(volumes_merge_unless_they_disagree),
		TEST(digest_tells_a_name_from_content),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
