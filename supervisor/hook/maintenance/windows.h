/* The maintenance windows that the files declare. */
#pragma once

#include "lib/yaml/decode.h"

struct window {
	struct entry entry;
	/* The values as they are written in the file. */
	struct list patterns, command;
	char *start, *end, *duration, *time_zone, *description;
	char *script, *time_limit, *user, *partition, *account, *qos;

	bool every_node;
	struct list nodes; /* sorted */
	bool zone_assumed; /* neither the date nor timeZone gave one */
	int64_t start_s, end_s;
	int64_t limit_s; /* the early job's: whole minutes, as Slurm counts */
};

/* Zero-initialise it. */
struct windows {
	struct yaml_docs docs;
	struct window *items;
	size_t count;
	size_t expanded; /* the number of names in all the host lists */
};

#define AUTO_WINDOWS __attribute__((cleanup(windows_free)))

/* Reads every file below the directory. On failure, error has "file:line: why". */
int windows_read(struct windows *windows, const char *directory, struct buffer *error);
const struct window *windows_find(const struct windows *windows, const char *name);
void windows_free(struct windows *windows);

bool window_has_node(const struct window *window, const char *node);
/* Whether it has a command or a script to run early. */
bool window_has_job(const struct window *window);
