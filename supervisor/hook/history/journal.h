/* The history on the volume: a JSON file for each outcome, in history/ROLE/WATCH, named by its
 * time. docs/features/state.md has the format. */
#pragma once

#include "lib/base/list.h"

struct json_object;

/* Adds the paths of a watch's entries, or with NULL of every watch's, oldest first. Returns -1 with
 * errno set if there is a history that cannot be read. */
int journal_list(const char *role, const char *watch, struct list *paths);
/* Stores an entry unless the volume is short of space, and removes the watch's oldest beyond its
 * limits. */
void journal_add(const char *role, const char *watch, const char *time_ns,
		 struct json_object *entry);
