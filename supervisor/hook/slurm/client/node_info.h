/* The nodes as a controller shows them. */
#pragma once

#include "hook/slurm/client/ask.h"

struct shown_node {
	char *name, *state;
	char *reason;	  /* without who gave it and when; "" if there is none */
	const char *line; /* all of it, for ask_field() */
	bool listed;	  /* as shown_mark_listed() has found */
};

/* Zero-initialise it. */
struct shown {
	struct shown_node *items;
	size_t count;
	struct buffer text; /* why not, unless they could be listed */
};

#define AUTO_SHOWN __attribute__((cleanup(shown_free)))

/* Asks for one node, or with NULL for all. One that the controller does not know gives none. */
enum ask_result shown_ask(struct shown *shown, const char *conf_path, const char *name);
/* For all, where no answer is an error. */
int shown_ask_all(struct shown *shown, const char *conf_path, struct buffer *error);
/* Reads `text`, as `scontrol -o show nodes` prints it. */
void shown_parse(struct shown *shown);
/* Slurm goes on calling a node dynamic after slurm.conf has come to list it. From here on, we do
 * not. */
void shown_mark_listed(struct shown *shown, const struct conf *conf);
/* Adds the names of the dynamic nodes, and sorts. */
void shown_dynamic(const struct shown *shown, struct list *names);
void shown_free(struct shown *shown);

/* Whether a state or flag, such as DRAIN, is among the node's. */
bool shown_is(const struct shown_node *node, const char *flag);
bool shown_is_dynamic(const struct shown_node *node);
/* With the slurmctld that runs now. Until then, an UNDRAIN fails halfway. */
bool shown_has_registered(const struct shown_node *node);
bool shown_is_out_of_service(const struct shown_node *node);
bool shown_has_jobs(const struct shown_node *node);
/* `scontrol update` of a node or a list of them. `reason` may be NULL. */
int shown_set_state(const char *conf_path, const char *nodes, const char *state, const char *reason,
		    struct buffer *error);
/* The same for any number of nodes. */
int shown_set_states(const char *conf_path, const struct list *nodes, const char *state,
		     const char *reason, struct buffer *error);
/* Deletes a dynamic node. If it stays, `answer` says why. */
int shown_delete(const char *conf_path, const char *node, struct buffer *answer);
