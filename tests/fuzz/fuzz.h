/* What every fuzz target needs. Each runs in an empty working directory of its own. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

/* The target. The input is NUL-terminated, and may have other NULs in it. */
static void fuzz(const struct buffer *input);

static inline void require(bool holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

/* The promise of every parser: it takes its input, or says why not. Returns whether it took it. */
static inline bool accepted(int result, const struct buffer *error)
{
	REQUIRE((result < 0) == (error->length > 0));
	return result >= 0;
}

static inline void put(const char *path, const char *bytes, size_t length)
{
	AUTO_FREE char *parent = path_parent(path);

	REQUIRE(directory_make(parent, 0755) == 0 && file_write(path, bytes, length, 0644) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* With no room to spare, so that a read past the NUL is caught. */
	AUTO_BUFFER struct buffer input = {0};

	buffer_append(&input, data, size);
	fuzz(&input);
	return 0;
}
