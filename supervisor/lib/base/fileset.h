/* Files held in memory, by relative path. */
#pragma once

#include "lib/base/buffer.h"

enum { DIGEST_SIZE = 65 }; /* SHA-256 in hex, and a NUL */

/* Zero-initialise it. */
struct fileset {
	struct file {
		char *path;
		struct buffer content;
	} *files;
	size_t count;
};

#define AUTO_FILESET __attribute__((cleanup(fileset_free)))

struct file *fileset_add(struct fileset *set, const char *path);
void fileset_sort(struct fileset *set);
/* The set must be sorted. */
const struct file *fileset_find(const struct fileset *set, const char *path);
/* Adds the files below a directory, and sorts. These return -1 with errno set. */
int fileset_read(struct fileset *set, const char *directory);
/* Writes the files below a directory, readable by the owner alone. */
int fileset_write(const struct fileset *set, const char *directory);
/* With `keyed`, a random key of this process is mixed in, so the digest cannot be used to guess
 * a secret file. */
void fileset_digest(const struct fileset *set, bool keyed, char digest[DIGEST_SIZE]);
void fileset_free(struct fileset *set);
