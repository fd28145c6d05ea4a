/* The container's state as JSON. docs/reference/commands.md has the fields. */
#pragma once

#include "init/daemon/init.h"

void status_write(const struct init *init, struct buffer *out);
