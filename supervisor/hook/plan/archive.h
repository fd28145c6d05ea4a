/* A tree that comes as a tar archive on standard input, and is not trusted. */
#pragma once

#include "lib/base/buffer.h"

int archive_read(struct buffer *archive, struct buffer *error);
/* Makes the directory and its parent, and unpacks into it. Fails if the archive has anything but
 * directories, regular files and links that stay inside it. */
int archive_unpack(const struct buffer *archive, const char *directory, struct buffer *error);
