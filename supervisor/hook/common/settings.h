/* The settings from /config/init that a watch hands to its check. */
#pragma once

#include "lib/yaml/decode.h"

/* Decodes the map at a dotted path over `target`, if the user gave one. `sources` is the watch's
 * directory in a generation. */
int settings_read(const char *sources, const char *path, const struct table *table, void *target,
		  struct buffer *error);
/* All of them, or NULL. The docs owns the result. */
const struct yaml_node *settings_document(struct yaml_docs *docs, const char *sources);
/* The value at a dotted path, in such a document or in one of /config/init. */
const struct yaml_node *settings_find(const struct yaml_node *document, const char *path);
/* The text at a dotted path, which the caller frees, or NULL. */
char *settings_text(const char *sources, const char *path);
void settings_list(const char *sources, const char *path, struct list *items);
