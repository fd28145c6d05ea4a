/* The nodes that a slurm.conf defines, with DEFAULT lines and host lists worked out. */
#pragma once

#include <stdint.h>

#include "hook/slurm/conf/conf.h"
#include "hook/slurm/conf/gres_list.h"

/* What jobs are laid out on. All nodes of one line share one. */
struct shape {
	int64_t cpus, sockets, cores, threads;
	int64_t memory, tmp_disk;
	char *gres;	/* as gres_normalise() gives it */
	char *reserved; /* what is kept from jobs: CoreSpecCount and the like */
	bool dormant;	/* FUTURE or CLOUD: Slurm does not look its name up */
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
	size_t expanded; /* names and addresses so far, of which some may have been spare */
};

#define AUTO_NODES __attribute__((cleanup(nodes_free)))

int nodes_read(struct nodes *nodes, const struct conf *conf, struct buffer *error);
/* Takes from the nodes the GRES that GresTypes does not list, as Slurm does. */
void nodes_drop_unlisted_gres(struct nodes *nodes, const struct conf *conf);
const struct slurm_node *nodes_find(const struct nodes *nodes, const char *name);
void nodes_free(struct nodes *nodes);

/* What differs that a running job would not survive, such as "CPUs", or NULL. */
const char *node_difference(const struct slurm_node *before, const struct slurm_node *after);
