/* Asking a service whether it answers. */
#pragma once

#include "lib/base/child.h"

enum probe_purpose { PROBE_READINESS, PROBE_WATCHDOG };

bool probe_is_declared(const struct buffer *launch);
/* The child exits 0 if the service answered, and otherwise says why not. */
void probe_start(struct child *child, const struct buffer *launch, enum probe_purpose purpose);
