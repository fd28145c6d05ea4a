/* The reasons under which a node takes itself out of service, and telling them from others'. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Only until the node has been given its initial state. */
#define REASON_JOINING "slurm-init: joining"
#define REASON_LEAVING "slurm-init: leaving"
#define REASON_STOPPED "slurm-init: stopped"

/* Whether the node is out of service only for leaving or having stopped. */
bool reasons_is_own(const struct shown_node *node);
/* Whether it is down only because Slurm lost touch with it. */
bool reasons_is_absence(const struct shown_node *node);
/* Whether someone else, such as an admin or a prolog, has taken it out of service. */
bool reasons_is_foreign(const struct shown_node *node);
/* The reason without what Slurm added when it lost touch. The caller frees it. */
char *reasons_given(const struct shown_node *node);
