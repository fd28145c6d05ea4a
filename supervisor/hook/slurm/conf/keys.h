/* The names of slurm.conf's keys: their aliases, and advice on a key that Slurm rejects. */
#pragma once

#include "lib/base/buffer.h"

/* Adds the replacement for a removed key, or else the key that a typo was meant to be. `record`
 * is the kind of line that it is on, such as NodeName, or NULL. */
void keys_advise(const char *key, const char *record, struct buffer *message);
/* Adds only the replacement, if this key or plugin has been removed. Returns whether it has. */
bool keys_advise_removed(const char *key, const char *value, struct buffer *message);
/* The key that an older name or a related key counts as. Any other key is returned unchanged. */
const char *keys_canonical(const char *key);
/* Whether a second line with this key adds to the first instead of replacing it. */
bool keys_is_repeatable(const char *key);
