/* Draining this node, and emptying it before its container ends. */
#pragma once

#include "hook/slurm/client/node_info.h"

enum node_status {
	NODE_STATUS_IN_ORDER, /* registered, and no drain has been asked for here */
	NODE_STATUS_DRAINING,
	NODE_STATUS_DRAINED,
	NODE_STATUS_UNREGISTERED, /* the slurmd that runs now has not registered */
	NODE_STATUS_UNREACHABLE,  /* the controller does not answer */
};

/* Records that the node is to drain, unless that is recorded already. */
int leave_begin(struct buffer *error);
bool leave_has_begun(void);
/* Drains the node unless it is out of service, and requeues the jobs that are due, or all. */
enum node_status leave_advance(const struct node_info *node, bool grace_is_over);
/* For when the container stops. Returns with no job left, a few seconds after the grace period at
 * the latest. */
void leave_for_good(void);
