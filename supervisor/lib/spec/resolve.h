/* From everything that was declared to what one role runs, and in what order. */
#pragma once

#include "lib/spec/spec.h"

/* Validates the entries, drops those that are off or for other roles, and works out the implied
 * order. `elsewhere` names what was declared under other roles' sections. */
int spec_resolve(struct spec *spec, const char *role, const struct list *elsewhere,
		 struct buffer *error);
