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
/* If the node has jobs, has the controller count its SlurmdTimeout from now. */
void reconcile_node_postpone_timeout(void);
/* Whether Slurm waits for the node to boot, and this container is new since. */
bool reconcile_node_answers_boot(const struct node_info *node);
/* Drains the node if it cannot run the config, or has failed a health check. */
void reconcile_node_drain_if_unfit(const struct node_info *node);
/* Records that the node is to drain, unless that is recorded already. */
int reconcile_node_request_drain(struct buffer *error);
/* Drains the node unless it is out of service. */
int reconcile_node_drain(const struct node_info *node);
/* The same, and requeues the jobs that are due, or with `grace_is_over` all. */
enum node_status reconcile_node_advance_drain(const struct node_info *node, bool grace_is_over);
