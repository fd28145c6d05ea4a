/* The containers that have lately come to a controller that is not in control. They come only when
 * they cannot reach the one that is. */
#pragma once

#include <stdint.h>

#include "lib/base/list.h"

/* Zero-initialise it. */
struct visitors {
	struct list recent, older; /* names, with repeats */
	int64_t recent_since_ms;
};

void visitors_note(struct visitors *visitors, const char *name, int64_t now_ms);
size_t visitors_count(struct visitors *visitors, int64_t now_ms);
