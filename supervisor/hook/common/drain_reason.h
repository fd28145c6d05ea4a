/* The reasons under which slurm-init takes a node out of service, and telling them from others. */
#pragma once

#include "hook/slurm/client/node_info.h"

#define REASON_JOINING "slurm-init: joining" /* until the node is given its initial state */
#define REASON_LEAVING "slurm-init: leaving"
#define REASON_STOPPED "slurm-init: stopped"
#define REASON_CORDON "slurm-init: config change"
#define REASON_UNFIT "slurm-init: cannot run jobs: " /* followed by why */

/* The reason without the words that Slurm appends when it loses contact. The caller frees it. */
char *drain_reason_given(const struct node_info *node);
/* Whether exactly this reason was given. */
bool drain_reason_is(const struct node_info *node, const char *reason);
/* Whether the node is out of service only because it is leaving, has stopped, or is unfit. */
bool drain_reason_is_own(const struct node_info *node);
/* Whether it is down only because Slurm lost contact with it. */
bool drain_reason_is_absence(const struct node_info *node);
/* Whether Slurm drained it because it registered with less than slurm.conf promises. */
bool drain_reason_is_mismatch(const struct node_info *node);
/* Whether someone else, such as an admin, a prolog or the syncer, has taken it out of service. */
bool drain_reason_is_foreign(const struct node_info *node);
bool drain_reason_is_syncers(const struct node_info *node);
/* On the controller: ends the syncer's drain, if the node has one. Returns whether it has. */
bool drain_reason_lift_syncers(const struct node_info *node);
