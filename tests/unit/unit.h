/* What every unit test needs: cmocka, a scratch directory, and assertions on text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/base/files.h"

#define UNUSED __attribute__((unused))

#define TEST(function) cmocka_unit_test(function)
/* Runs in an empty working directory of its own. */
#define TEST_IN_SCRATCH(function)                                                                  \
	cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)

#define assert_text(buffer, expected) assert_string_equal(buffer_text(buffer), expected)
/* For a string that the caller has to free. */
#define assert_owned(call, expected)                                                               \
	do {                                                                                       \
		AUTO_FREE char *owned = (call);                                                    \
		assert_string_equal(or_null(owned), expected);                                     \
	} while (0)
#define assert_list(list, expected) assert_owned(list_join(list, "|"), expected)
#define assert_file(path, expected) assert_owned(content_of(path), expected)
#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (strstr(text, part) == NULL)                                                    \
			fail_msg("\"%s\" lacks \"%s\"", text, part);                               \
	} while (0)

/* Lets a missing string be compared and shown like any other. */
static inline const char *or_null(const char *text)
{
	return text != NULL ? text : "(null)";
}

/* The test's state is the directory's absolute path. */
static inline int scratch_enter(void **state)
{
	char path[] = "/tmp/slurm-init-unit.XXXXXX";

	if (mkdtemp(path) == NULL || chdir(path) < 0)
		return -1;
	*state = string_copy(path);
	return 0;
}

static inline int scratch_leave(void **state)
{
	AUTO_FREE char *path = *state;

	return chdir("/") < 0 ? -1 : tree_remove(path);
}

static inline void put_bytes(const char *path, const void *bytes, size_t length)
{
	AUTO_FREE char *parent = path_parent(path);

	if (strchr(path, '/') != NULL)
		assert_int_equal(directory_make(parent, 0755), 0);
	assert_int_equal(file_write(path, bytes, length, 0644), 0);
}

static inline void put(const char *path, const char *text)
{
	put_bytes(path, text, strlen(text));
}

/* The caller frees these. */
static inline char *content_of(const char *path)
{
	AUTO_BUFFER struct buffer content = {0};

	return file_read(path, &content) < 0 ? NULL : string_copy(buffer_text(&content));
}

static inline char *repeated(char character, size_t count)
{
	return memset(memory_zeroed(count + 1), character, count);
}
