/* A compute node's settings. docs/features/nodes.md describes the keys. A later source overrides an
 * earlier one: `compute`, the definitions that the node's group builds on, the group's own
 * definition, and the environment. */
#pragma once

#include "hook/common/hook.h"
#include "lib/yaml/decode.h"

/* The watch slurm-node keeps the resolved settings here. */
#define NODE_SETTINGS_DIRECTORY "/run/config/slurm-node"

enum node_initial_state {
	INITIAL_IDLE,
	INITIAL_DRAIN,
	INITIAL_DRAINED,
	INITIAL_DOWN,
	INITIAL_FAIL
};
enum requeue_method { REQUEUE_NONE, REQUEUE_BY_TIME, REQUEUE_BY_PARTITION, REQUEUE_BY_QOS };

/* Zero-initialise it. Once it is read or resolved, a text that is not set is "", never NULL. */
struct node_settings {
	char *group, *switch_path;
	struct list features, gres;
	char *gpus;   /* "8" or "h100:8" */
	char *weight; /* as written, since the node's tag has a digest of the text */
	enum node_initial_state initial_state; /* INITIAL_DRAINED is read as INITIAL_DRAIN */
	char *initial_reason;
	int64_t grace_ms;
	/* nodesetUpdateJobPreemption: which jobs a draining node requeues. */
	struct {
		bool enabled;
		enum requeue_method method;
		int64_t time_limit_ms; /* INT64_MAX if it is not set */
		struct list partitions, qos;
	} requeue;
	struct buffer record; /* the values that the user gave, in the format of the file */
};

#define AUTO_NODE_SETTINGS __attribute__((cleanup(node_settings_free)))

/* The names of the initial states, as scontrol takes them. */
extern const char *const node_settings_states[];

/* Validates one document of /config/init, with all its groups. */
void node_settings_validate(const struct yaml_node *document, struct buffer *error);
/* Computes this container's settings from settings_document() and the environment. */
int node_settings_resolve(struct node_settings *settings, const struct yaml_node *document,
			  struct buffer *notes, struct buffer *error);
/* The same from a watch's sources, after which they are written to its candidate directory. */
int node_settings_stage(struct node_settings *settings, const char *watch, struct hook *hook);
int node_settings_write(const struct node_settings *settings, const char *directory);
/* A missing file gives the defaults. */
void node_settings_read(struct node_settings *settings, const char *directory);
void node_settings_free(struct node_settings *settings);
/* Whether they give a dynamic node GPUs, or else `own` does: the user's --conf, or NULL. */
bool node_settings_name_gpus(const struct node_settings *settings, const char *own);
/* Adds every initialStateReason that a node may have been given when it first joined. */
void node_settings_initial_reasons(const char *sources, struct list *reasons);

bool node_is_group(const char *text);
bool node_is_switch_path(const char *text);
