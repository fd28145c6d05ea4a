/* Free space. A check or a daemon that runs out of it fails in ways that look like bad files. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* The bytes of these files, whose names are relative to the directory. */
int64_t disk_space_taken(const char *directory, const struct list *names);
/* Fails unless this uid could write that many bytes to the directory, in a few dozen files. A file
 * system that reports no size passes. */
int disk_space_check(const char *directory, int64_t bytes, struct buffer *error);
