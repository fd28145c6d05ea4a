/* The Slurm node that this container is, and asking the controller about it. */
#pragma once

#include <signal.h>

#include "hook/slurm/client/node_info.h"

/* State files IN_RUN_DIR. Each is a record with the keys named. */
#define SELF_DIRECTORY "node/"
/* name, dynamic, tag, attributes; when slurmd was `first` and last `started` in this container;
 * whether it was started as just `booted`; whether the jobs of an earlier container were `ended`
 * before that; and how many starts in a row have left new settings `undelivered` */
#define SELF_FILE SELF_DIRECTORY "node"
/* The state and the reason to give the node once it has joined. */
#define SELF_INITIAL_STATE_FILE SELF_DIRECTORY "first-state"
/* Empty. It is there once the jobs and the drain of an earlier container have been dealt with. */
#define SELF_ARRIVED_FILE SELF_DIRECTORY "arrived"
/* The node is to drain, `since` that clock_now_ms(). */
#define SELF_DRAIN_FILE SELF_DIRECTORY "drain"

/* What the controller has last said, with `connected`, the `pid` of slurm-link, and `since` when
 * its `config` has been known. */
#define SELF_NOTICE_FILE SELF_DIRECTORY "notice"
/* The bundle of the config that the controller runs. */
#define SELF_ANNOUNCED_FILE SELF_DIRECTORY "announced"
/* A line that says why the node cannot run that config. The node is drained while it exists. */
#define SELF_UNFIT_FILE SELF_DIRECTORY "unfit"
/* Why a health check has failed. The node is drained while this exists too. */
#define SELF_UNHEALTHY_FILE SELF_DIRECTORY "unhealthy"

#define AGENT_SERVICE "slurm-node"
/* Has that service restart the controller's SlurmdTimeout for this node. */
#define AGENT_POSTPONE_SIGNAL SIGUSR1

/* The node name of this container's slurmd. It is never freed. */
const char *self_name(void);
/* Tells self_name() the name, before SELF_FILE has it. */
void self_set_name(const char *name);
/* Whether slurmd was last started as a dynamic node. */
bool self_is_dynamic(void);
/* Whether the controller takes a connection. If not, `why`, unless NULL, says so. */
bool self_finds_controller(struct buffer *why);
/* Asks the controller about a node. If it answers and knows the node, that is items[0]. */
enum slurm_result self_query_node(struct node_infos *infos, const char *name, struct buffer *why);
/* The same, again and again until the controller answers. */
void self_await_controller(struct node_infos *infos, const char *name);
/* The same for this node, through slurm-link if that is connected. */
enum slurm_result self_query(struct node_infos *infos, struct buffer *why);
/* Changes this node's state, or says on stderr why not. */
int self_set_state(const char *state, const char *reason);
