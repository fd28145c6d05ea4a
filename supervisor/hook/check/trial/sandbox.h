/* Confining a process, with no privileges, so that it can do no harm. */
#pragma once

#include "lib/base/buffer.h"

/* For good: it can execute only `program`, write only below `scratch`, and reach or signal nobody.
 * It believes that it is root. Fails if the kernel cannot do all of that. */
int sandbox_enter(const char *program, const char *scratch, struct buffer *error);
