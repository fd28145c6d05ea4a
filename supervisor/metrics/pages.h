/* What each path answers. Every page asks the init afresh. */
#pragma once

#include "lib/base/buffer.h"

struct page {
	unsigned status; /* HTTP's */
	const char *type;
	struct buffer body; /* the caller frees it */
};

struct page pages_get(const char *method, const char *path);
