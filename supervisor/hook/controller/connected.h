/* What the compute containers have told slurm-link, beside Slurm's records of their nodes. */
#pragma once

#include "hook/common/node_tag.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/dict.h"

/* Zero-initialise it. */
struct connected {
	struct buffer *sections; /* slurm-link's, and then the stored ones */
	size_t count;
	struct dict members, stored; /* sections by node name */
	struct buffer to_store;
};

#define AUTO_CONNECTED __attribute__((cleanup(connected_free)))

/* Also tells slurm-link how Slurm sees the nodes. */
void connected_read(struct connected *connected, const struct node_infos *nodes);
/* Reads the node's tag, with the group and switches that it has declared over its connection. */
void connected_read_tag(struct connected *connected, const struct node_info *node,
			struct node_tag *tag);
/* After that for every node: keeps the declarations that the tags lack, for when a node is away. */
void connected_store(const struct connected *connected);
/* Sets down each node that is gone, and at whose address another node's slurmd answers Slurm. */
void connected_end_displaced(const struct connected *connected, const struct node_infos *nodes,
			     const struct conf *conf);
void connected_free(struct connected *connected);
