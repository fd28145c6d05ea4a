/* Free space. A check or a daemon that runs out of it fails in ways that look like bad files. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

/* The bytes of the files below a directory; with `deep` false, only of those directly in it. */
int64_t disk_space_taken(const char *directory, bool deep);
/* Fails unless this uid could write that many bytes to the directory, in a few dozen files. A file
 * system that reports no size passes. */
int disk_space_check(const char *directory, int64_t bytes, struct buffer *error);
