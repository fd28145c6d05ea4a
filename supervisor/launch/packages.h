/* Installing a service's Debian packages with apt. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Installs the packages that are missing. Images have no package lists, so this also runs
 * `apt-get update` if the service's script calls apt itself. script may be NULL. */
int packages_provide(const struct list *packages, const char *script, struct buffer *error);
