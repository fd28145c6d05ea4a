/* Lengths of time as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads "500ms", "1h30m", "2 hours", Slurm's "1-12:00:00" and ISO 8601's "PT4H", up to ten years.
 * A bare number counts in units of unit_ms, and is refused if unit_ms is 0. "4:00" is always
 * refused: it is four minutes to Slurm, and four hours to most people. */
bool duration_parse(const char *text, int64_t unit_ms, int64_t *duration_ms);
