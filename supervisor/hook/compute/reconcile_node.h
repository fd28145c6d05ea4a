/* Compares the controller's record of this node with what it should be, and corrects it. */
#pragma once

#include "hook/compute/leave.h"

/* With `retry_registration`, a slurmd that has not registered is made to try again. If the node is
 * not registered or the controller is unreachable, `why` may say more. */
enum node_status reconcile_node(bool retry_registration, struct buffer *why);
