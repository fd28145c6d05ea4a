/* The settings from /config/init that a watch hands to its check. */
#pragma once

#include "spec/decode.h"

/* Decodes the map at a dotted path over `target`, if the user gave one. `sources` is the watch's
 * directory in a generation. */
int settings_read(const char *sources, const char *path, const struct table *table, void *target,
		  struct buffer *error);
/* The text at a dotted path, which the caller frees, or NULL. */
char *settings_text(const char *sources, const char *path);
void settings_list(const char *sources, const char *path, struct list *items);
