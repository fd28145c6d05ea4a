/* Users and groups. Look-ups may block on a directory server, so PID 1 makes none. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

struct account {
	uid_t uid;
	gid_t gid;
};

/* Reads "user", "user:group" or their numbers. Only root can act as another user, so for
 * anyone else, and for a NULL name, the answer is the caller's own account. */
int account_find(const char *name, struct account *account, struct buffer *error);
/* Switches to the account permanently, with its groups and its HOME, USER and LOGNAME. */
int account_become(const struct account *account, struct buffer *error);
