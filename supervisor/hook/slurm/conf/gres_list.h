/* Lists of GRES, as a NodeName line or scontrol has them. */
#pragma once

#include <stdint.h>

#include "lib/base/list.h"

/* "gpu:a100:2(S:0),nic" becomes "gpu:a100=2,nic=1", sorted. The caller frees it. */
char *gres_normalise(const char *text);
/* How many of "gpu", of any type, or of "gpu:a100" a normalised list has. */
int64_t gres_count(const char *normalised, const char *name);
/* Reads a count such as "4" or "2G". */
bool gres_parse_count(const char *text, int64_t *count);
/* Adds the names, without types or counts, in a normalised list. */
void gres_names(const char *normalised, struct list *names);
/* Whether `after` has fewer of anything than `before`. */
bool gres_is_cut(const char *before, const char *after);
