/* Bringing the controller's record of this node to what it should be: in service, draining, or
 * empty and down before the container ends. */
#pragma once

#include "hook/slurm/client/node_info.h"

enum node_status {
	NODE_STATUS_IN_ORDER, /* registered, and no drain has been asked for here */
	NODE_STATUS_DRAINING,
	NODE_STATUS_DRAINED,
	NODE_STATUS_UNREGISTERED, /* the slurmd that runs now has not registered */
	NODE_STATUS_UNREACHABLE,  /* the controller does not answer */
};

/* With `retry_registration`, a slurmd that has not registered is made to try again. If the node is
 * not registered or the controller is unreachable, `why` may say more. */
enum node_status reconcile_node(bool retry_registration, struct buffer *why);
/* For when the container stops. Returns with no job left, a few seconds after the grace period at
 * the latest. */
void reconcile_node_leave(void);
