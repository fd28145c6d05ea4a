/* Keeping new jobs off what a change is about to take away, from the last look at the queue until
 * the change is live. A note on the volume says what is fenced, so a killed container lifts it too.
 */
#pragma once

#include "hook/slurm/client/ask.h"

#define FENCE_REASON "slurm-init: config change"

struct fence {
	const char *watch; /* whose change it is for */
	bool every_node;
	struct list partitions; /* "NAME STATE": the state to give back */
	struct list nodes;	/* sorted; only those that are in service get fenced */
};

int fence_raise(const struct fence *fence, const char *conf_path, struct buffer *error);
/* `entry` is a partition's name, or starts with one and a space. */
int fence_set_partition(const char *conf_path, const char *entry, const char *state,
			struct buffer *error);
/* On a fenced node that is ready again: has the controller take it back now. */
void fence_leave(const char *node);
void fence_free(struct fence *fence);
