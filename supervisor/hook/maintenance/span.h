/* Lengths of time as people write them. Reading one looks at nothing but the text. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

/* Reads "1h30m", "2 hours", Slurm's "1-12:00:00" and ISO 8601's "PT4H", from a second to a year.
 * On failure, error gets a phrase to follow the text. */
int span_parse(const char *text, int64_t *span_s, struct buffer *error);
