/* Verifying a change to a daemon that depends on a remote server, such as LDAP or a database. If
 * the daemon fails its probe after the change, the server may simply be down. So the change is
 * blamed, and rolled back, only if the probe succeeded just before it. */
#pragma once

#include "hook/common/hook.h"

/* Returns 0 if the daemon answers, and otherwise says why not. */
typedef int probe_function(struct buffer *error);

/* In the check: records whether the daemon answers with the current files. */
void verify_prepare(const struct hook *hook, probe_function *probe);
/* Implements the watch's `verify` command. */
int verify_command(probe_function *probe);
/* Implements a service's `ready` command. */
int probe_command(probe_function *probe);
