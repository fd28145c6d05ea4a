/* What `check` and `plan` share: running a watch's check on a generation that they have staged. */
#pragma once

#include "lib/stage/generation.h"

struct staged {
	const char *role;
	const char *layer; /* the watch, or layer, that changes */
	const char *candidate;
	const char *current; /* the generation to compare with, or NULL */
};

/* `mode` is ENV_OFFLINE or ENV_DRY_RUN. Returns the exit code of the base watch's check. */
int staged_check(const struct staged *staged, const struct watch_spec *base, const char *mode,
		 struct buffer *output);
/* The real path of a tree, which the caller frees. Logs why it fails, and returns NULL. */
char *staged_find_tree(const char *path);
