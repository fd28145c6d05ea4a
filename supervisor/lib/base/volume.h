/* Our directory on the persistent volume, and the version of its layout. */
#pragma once

#include "lib/base/buffer.h"

/* Fails if the directory is in a format that this release does not know. */
int volume_check_format(struct buffer *error);
/* The same, and makes the directory if need be. Call it before writing there. */
int volume_prepare(struct buffer *error);
/* Keeps a line of text under a name there, durably. */
int volume_note(const char *name, const char *line, struct buffer *error);
/* The caller frees these. volume_recall() gives NULL if there is no such note. */
char *volume_recall(const char *name);
char *volume_path(const char *name);
