/* apt, on a service's behalf. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Installs those that are missing. Images carry no package lists, so it also fetches them for a
 * script, which may be NULL, that calls apt itself. */
int packages_provide(const struct list *packages, const char *script, struct buffer *error);
