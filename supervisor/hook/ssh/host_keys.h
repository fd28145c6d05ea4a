/* sshd's host keys, when none is mounted. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Adds their paths, making those that are missing: on the volume, or else, which `notes` then
 * says, in the run directory. */
int host_keys_provide(struct list *paths, struct buffer *notes, struct buffer *error);
