/* The launcher's child: prepares the service's environment, then executes its program. */
#pragma once

#include "lib/base/buffer.h"

/* Writes a byte to failure_fd if it fails before the exec. ready_fd is the write end
 * for `ready: {fd: N}`, or -1. */
_Noreturn void program_become(const struct buffer *launch, int failure_fd, int ready_fd);
/* Takes on the service's user and environment. */
int program_assume_identity(const struct buffer *launch, struct buffer *error);
