/* The controller's records of its nodes, and changing them. `conf_path` and `error` are as for
 * slurm_query(), and each int function returns 0 or -1. */
#pragma once

#include <stdint.h>

#include "hook/slurm/client/endpoint.h"

/* Those of Slurm's node states and flags that we act on. */
enum node_flag {
	NODE_UNKNOWN = 1 << 0,
	NODE_DOWN = 1 << 1,
	NODE_FUTURE = 1 << 2,
	NODE_DRAIN = 1 << 3,
	NODE_FAIL = 1 << 4,
	NODE_HAS_JOBS = 1 << 5,	    /* ALLOCATED, MIXED or COMPLETING */
	NODE_POWERED_DOWN = 1 << 6, /* or on its way there */
	NODE_NOT_RESPONDING = 1 << 7,
	NODE_INVALID_REG = 1 << 8,
	NODE_DYNAMIC = 1 << 9,
	NODE_BOOTING = 1 << 10, /* Slurm has started or rebooted it, perhaps for a job */
	NODE_OUT_OF_SERVICE = NODE_DRAIN | NODE_DOWN | NODE_FAIL,
};

/* No string is NULL. */
struct node_info {
	char *name, *hostname, *address, *reason, *instance_id, *instance_type, *gres;
	unsigned flags;
	bool reserved; /* it is in a reservation now */
	int64_t port, cpus, sockets, cores, threads, allocated_cpus;
	/* When its slurmd started, by the node's clock. It is 0 until the node has registered with
	 * the slurmctld that runs now, and until then an UNDRAIN fails halfway. */
	int64_t started_s;
};

/* Zero-initialise it. */
struct node_infos {
	struct node_info *items;
	size_t count;
};

#define AUTO_NODE_INFOS __attribute__((cleanup(node_info_free)))

/* Reads one node, or with NULL all. One that the controller does not know gives no item. */
enum slurm_result node_info_query(struct node_infos *nodes, const char *conf_path, const char *name,
				  struct buffer *error);
/* Reads the output of `scontrol --json show nodes`. Returns false if it is something else. */
bool node_info_parse(struct node_infos *nodes, const char *json);
/* Slurm goes on calling a node dynamic once slurm.conf lists it. This clears the flag. */
void node_info_mark_static(struct node_infos *nodes, const struct conf *conf);
/* Adds the names of the dynamic nodes, and sorts. */
void node_info_list_dynamic(const struct node_infos *nodes, struct list *names);
void node_info_free(struct node_infos *nodes);
/* Whether it has any of these flags. */
bool node_info_is(const struct node_info *node, unsigned flags);

/* `names` is a host list. `reason` may be NULL. */
int node_info_set_state(const char *conf_path, const char *names, const char *state,
			const char *reason, struct buffer *error);
/* The same for any number of nodes. */
int node_info_set_states(const char *conf_path, const struct list *names, const char *state,
			 const char *reason, struct buffer *error);
int node_info_set_address(const char *name, const char *address, struct buffer *error);
int node_info_set_labels(const char *name, const char *features, const char *weight,
			 const char *instance_id, struct buffer *error);
/* Deletes a dynamic node. */
int node_info_delete(const char *conf_path, const char *name, struct buffer *error);
/* The first node that the controller's slurm.conf puts on this host, which the caller frees, or
 * NULL. If it lists none, this may be the host's own name. */
char *node_info_local_name(void);
