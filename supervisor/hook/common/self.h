/* The Slurm node that this container is, and asking the controller about it. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* State files IN_RUN_DIR. Each is a record with the keys named. */
#define SELF_DIRECTORY "node/"
/* name, dynamic, tag, and when slurmd was `first` and last `started` in this container */
#define SELF_FILE SELF_DIRECTORY "node"
/* The state and the reason to give the node once it has joined. */
#define SELF_INITIAL_STATE_FILE SELF_DIRECTORY "first-state"
/* Empty. It is there once the jobs and the drain of an earlier container have been dealt with. */
#define SELF_ARRIVED_FILE SELF_DIRECTORY "arrived"
/* The node is to drain, `since` that clock_now_ms(). */
#define SELF_DRAIN_FILE SELF_DIRECTORY "drain"

#define AGENT_SERVICE "slurm-node"

/* The node name of this container's slurmd. It is never freed. */
const char *self_name(void);
/* Whether slurmd was last started as a dynamic node. */
bool self_is_dynamic(void);
/* Whether the controller takes a connection. If not, `why`, unless NULL, says so. */
bool self_finds_controller(struct buffer *why);
/* Asks the controller about a node. If it answers and knows the node, that is items[0]. */
enum slurm_result self_query_node(struct node_infos *infos, const char *name, struct buffer *why);
/* The same, again and again until the controller answers. */
void self_await_controller(struct node_infos *infos, const char *name);
/* Changes this node's state, or says on stderr why not. */
int self_set_state(const char *state, const char *reason);
