/* Draining this node, and emptying it before its container ends. */
#pragma once

#include "hook/slurm/client/node_info.h"

enum leaving { LEAVING_EMPTY, LEAVING_BUSY, LEAVING_UNHEARD };

/* Notes that the node is to drain, unless it does already. Returns -1 with errno set. */
int leave_begin(void);
bool leave_has_begun(void);
/* Drains the node unless it is out of service, and requeues the jobs that are due. */
enum leaving leave_advance(const struct shown_node *node);
/* The container stops. Returns with no job left here, a few seconds past the grace at most. */
void leave_for_good(void);
