/* Confining a process, with no privileges, so that it can do no harm. */
#pragma once

#include "lib/base/buffer.h"

/* This cannot be undone. The process can execute only `program`, write only below `scratch`, and
 * open no network socket and signal nobody. getuid() tells it that it is root. Fails if the kernel
 * cannot do all of that. */
int sandbox_enter(const char *program, const char *scratch, struct buffer *error);
