/* Our directory on the persistent volume, and the version of its layout. */
#pragma once

#include "lib/base/buffer.h"

/* Fails if the directory is in a format that this release does not know. */
int volume_check_format(struct buffer *error);
/* The same, and makes the directory if need be. Call it before writing there. */
int volume_prepare(struct buffer *error);
/* Says that a write there has failed, with errno's cause and the cure. Returns -1. */
int volume_explain_failure(struct buffer *error);
/* The caller frees it. */
char *volume_path(const char *name);
