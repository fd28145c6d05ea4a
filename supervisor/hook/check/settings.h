/* The operator's settings for the slurm watch, from /config/init. */
#pragma once

#include "hook/common/settings.h"

struct extra_settings {
	struct list reserved_keys; /* in place of the default list */
	struct list reserve;	   /* on top of it */
	struct list allow;	   /* taken off it */
};

extern const struct table extra_settings_table;

/* The keys that are reserved, by the settings beside the operator's files. */
int settings_reserved_keys(const char *sources, struct list *keys, struct buffer *error);
