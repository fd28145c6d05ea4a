/* This container's node: what its processes remember of it, and asking about it. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Notes are records in the run directory, so they last as long as the container. */
#define NOTE_NODE "node"	 /* name, dynamic, first (start), started, badge */
#define NOTE_FIRST "first-state" /* state and reason, to give it once it has joined */
#define NOTE_ARRIVED "arrived"	 /* what an earlier container left has been cleared up */
#define NOTE_DRAIN "drain"	 /* since, in clock_now_ms() */

#define AGENT_SERVICE "slurm-node"

int self_note(const char *name, const struct buffer *record);
bool self_recall(const char *name, struct buffer *record);
void self_forget(const char *name);
/* Waits for the turn to change the node's state, which lasts until the descriptor is closed. */
int self_lock(void);

/* The name that slurmd has here. It is never freed. */
const char *self_name(void);
/* As slurmd was last started. */
bool self_is_dynamic(void);
/* Whether the controller takes a connection. If not, `why` says so. */
bool self_finds_controller(struct buffer *why);
/* Asks the controller about a node. If it answers and knows the node, that is items[0]. */
enum ask_result self_ask(struct shown *shown, const char *name);
/* The same, until it answers. */
void self_await_answer(struct shown *shown, const char *name);
/* Changes this node's state, or says on stderr why not. */
int self_set_state(const char *state, const char *reason);

/* Has the init signal a service, or with 0 restart it, if it is ready, and waits for that. */
void self_prod(const char *service, int signal_number);
/* One value of `slurm-init status --json`, by its JSON pointer, or "". The caller frees it. */
char *self_status(const char *pointer);
