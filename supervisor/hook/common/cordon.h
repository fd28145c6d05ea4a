/* A cordon keeps new jobs off the partitions and nodes that a change is about to take away, from
 * the last check of the queue until the change is live. A file on the volume lists what is
 * cordoned, so the cordon is also lifted after the container was killed. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* Zero-initialise it, and set `watch`. */
struct cordon {
	const char *watch; /* whose change it is for */
	struct cordoned_partition {
		char *name;
		char *former_state;
	} *partitions;
	size_t partition_count;
	struct list nodes; /* sorted; of these, only the nodes in service are drained */
	bool every_node;
};

#define AUTO_CORDON __attribute__((cleanup(cordon_free)))

void cordon_add_partition(struct cordon *cordon, const char *name, const char *former_state);
/* Makes the partitions inactive and drains the nodes. The command cordon_lift() undoes that. */
int cordon_apply(const struct cordon *cordon, const char *conf_path, struct buffer *error);
/* On a cordoned node that is ready again: puts it back into service at once. */
void cordon_release_node(const char *name);
void cordon_free(struct cordon *cordon);
