/* Settings: the values in /config/init that configure a check, not a service or a watch.
 *
 * A table of settings is a decode table whose fields are named by dotted paths, such as
 * "munge.deliveryTime". Keys that it does not name are ignored, so that a whole Helm values file
 * can be mounted. The init watch's check validates every table, with file and line. The init then
 * copies the paths that a watch lists under `settings` into that watch's source directory. */
#pragma once

#include "lib/yaml/decode.h"

/* The settings that have no table beside the code that uses them. */
struct settings {
	int64_t munge_delivery_ms;
	int64_t remove_after_ms; /* 0 is never */
	bool auto_partition, generate_topology;
	char *slurmdbd_extra; /* or NULL */
};

#define AUTO_SETTINGS __attribute__((cleanup(settings_free)))

extern const struct table settings_table;

/* `sources` is always a watch's source directory in a generation: see hook_sources(). */
struct settings settings_load(const char *sources);
void settings_free(struct settings *settings);

/* Copies the table's defaults to `target`, if it has any, and decodes the user's values over them.
 * The caller calls decode_free(), whatever the result. */
int settings_read(const char *sources, const struct table *table, void *target,
		  struct buffer *error);
/* The same for a document, which may be NULL. It reports every value that is wrong. */
int settings_decode(const struct yaml_node *document, const struct table *table, void *target,
		    struct buffer *error);
/* A watch's settings, nested as the user wrote them, or NULL. `docs` owns the result. */
const struct yaml_node *settings_document(struct yaml_docs *docs, const char *sources);
