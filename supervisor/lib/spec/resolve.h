/* From everything that was declared to what one role runs, and in what order. */
#pragma once

#include "lib/spec/spec.h"

/* Validates the entries, drops those that are off or for other roles, and works out the implied
 * order. `foreign` names what was declared under other roles' sections, and gains what is dropped
 * for being another role's. */
int spec_resolve(struct spec *spec, const char *role, struct dict *foreign, struct buffer *error);
