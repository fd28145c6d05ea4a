/* The nodes that a slurm.conf defines, with DEFAULT lines and host lists expanded. */
#pragma once

#include <stdint.h>

#include "hook/slurm/conf/gres.h"

/* A node's resources. All the nodes of one NodeName line share one shape. */
struct shape {
	int64_t cpus, sockets, cores, threads;
	int64_t memory, tmp_disk;
	struct gres_list gres;
	int64_t reserved_cores;	   /* CoreSpecCount */
	const char *reserved_cpus; /* CPUSpecList, or NULL */
	bool dormant; /* in the state FUTURE or CLOUD, so that Slurm does not resolve its name */
	const struct conf_line *line;
};

struct slurm_node {
	char *name, *hostname, *address;
	const char *port;
	const struct shape *shape;
};

/* Sorted by name. It points into the conf. Zero-initialise it. */
struct nodes {
	struct slurm_node *items;
	size_t count;
	struct shape **shapes;
	size_t shape_count;
	size_t expanded; /* how many names and addresses the host lists have expanded to */
};

#define AUTO_NODES __attribute__((cleanup(nodes_free)))

int nodes_read(struct nodes *nodes, const struct conf *conf, struct buffer *error);
/* Removes from the nodes the GRES that GresTypes does not list, as Slurm does. */
void nodes_drop_unlisted_gres(struct nodes *nodes, const struct conf *conf);
const struct slurm_node *nodes_find(const struct nodes *nodes, const char *name);
void nodes_free(struct nodes *nodes);

/* Whether its hostname, address or port differs. */
bool node_has_moved(const struct slurm_node *before, const struct slurm_node *after);
/* Names a difference that a running job would not survive, such as "CPUs", or gives NULL. */
const char *node_difference(const struct slurm_node *before, const struct slurm_node *after);
