/* A service's resource limits, as for setrlimit(2). */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#define LIMIT_SYNTAX "limits are core, memlock, nofile, nproc and stack: a number or unlimited"

struct limit {
	int resource;
	rlim_t value;
};

/* Reads a name such as "nofile", and a number or "unlimited". */
bool limit_parse(const char *name, const char *value, struct limit *limit);
/* Sets the soft and the hard limit, or as near to the value as this process may go. */
void limit_apply(const struct limit *limit);
