/* The tenant's block: restricted Key=Value lines that are added to slurm.conf. */
#pragma once

#include "hook/slurm/conf/conf.h"
#include "lib/yaml/decode.h"

#define EXTRA_WATCH "extra"
#define EXTRA_FILE "extra.conf"

extern const struct table extra_settings_table;

/* Adds the keys that a tenant may not set: the default list, as changed by the operator's settings
 * in the slurm watch's source directory. */
int extra_reserved_keys(const char *sources, struct list *keys, struct buffer *error);
/* Adds the block's lines to conf, and disables the operator's lines for the same keys. If anything
 * is wrong, it changes nothing and reports every problem. */
int extra_apply(const struct buffer *raw, const struct list *reserved, struct conf *conf,
		struct buffer *problems);
