/* Slurm's host lists, such as "login,r[1-2]n[01-04,9]". */
#pragma once

#include "lib/base/list.h"

enum {
	HOSTLIST_LIMIT = 1 << 17,
	HOSTLIST_NAME_LIMIT = 255,
	HOSTLIST_TOTAL_LIMIT = 1 << 20, /* over all the lists of a file; the caller enforces it */
};

/* Adds the names in order. Returns false if the list is malformed, if a name is longer than
 * HOSTLIST_NAME_LIMIT, or if `names` would then hold more than HOSTLIST_LIMIT. */
bool hostlist_expand(const char *text, struct list *names);
/* Whether the list has the name. The list is not expanded. */
bool hostlist_contains(const char *text, const char *name);
/* Writes names, given in any order, as a list such as "c[1-3,7],login". Thousands of names in full
 * would not fit in one argument. The caller frees the result. */
char *hostlist_compress(const struct list *names);
