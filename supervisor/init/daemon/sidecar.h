/* `run ROLE --only ...`: one container's share of a role. */
#pragma once

#include "lib/spec/spec.h"

/* Keeps the named services, and the watches that go with them or with the word "watcher". What
 * these need of the rest stays too, marked as remote. */
int sidecar_select(struct spec *spec, const struct list *only, struct buffer *error);
