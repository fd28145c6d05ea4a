/* A service's `packages`, installed with apt or dnf. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Installs those that are missing. Images have no package lists, so this also runs `apt-get update`
 * if the service's script calls apt itself. script may be NULL. */
int packages_provide(const struct list *packages, const char *script, struct buffer *error);
