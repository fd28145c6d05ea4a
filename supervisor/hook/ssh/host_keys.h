/* sshd's host keys, when none is mounted. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Generates the keys that are missing, and adds the paths of all of them. They are kept on the
 * volume. Without a volume they go to the run directory, and `notes` gets a warning. */
int host_keys_provide(struct list *paths, struct buffer *notes, struct buffer *error);
