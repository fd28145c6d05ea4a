/* A lock on a file of the volume, and the record that its holder keeps in that file. It is an open
 * file description lock: a network file system passes that to its server, and it ends with the
 * process, however that ends. */
#pragma once

#include "lib/base/record.h"

struct lock_file {
	char *path;
	int fd; /* -1 unless this process holds the lock */
	struct buffer written;
};

/* `name` is in LOCK_VOLUME_DIRECTORY. */
struct lock_file lock_file_new(const char *name);
/* Returns 1, 0 if another process holds the lock, or -1. */
int lock_file_take(struct lock_file *lock, struct buffer *error);
/* Removes the file, so that its holder loses the lock and the next one gets a new file. */
void lock_file_break(const struct lock_file *lock);
/* Whether this process holds the lock. If it has been broken, this releases it. */
bool lock_file_is_ours(struct lock_file *lock);
/* Returns once the record is on the volume. It fails if the server has dropped the lock. */
int lock_file_write(struct lock_file *lock, const struct buffer *record);
void lock_file_release(struct lock_file *lock);
