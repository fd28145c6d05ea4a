/* For a daemon that depends on a server elsewhere, where silence after a change may be either's
 * fault: it is the change's only if the daemon answered just before. */
#pragma once

#include "hook/common/hook.h"

/* Returns 0 if the daemon answers, and otherwise says why not. */
typedef int probe_function(struct buffer *error);

/* In the check: notes whether it answers on the files in force. */
void verify_prepare(const struct hook *hook, probe_function *probe);
/* As the watch's `verify` command. */
int verify_command(probe_function *probe);
/* As a service's `ready` command. */
int probe_command(probe_function *probe);
