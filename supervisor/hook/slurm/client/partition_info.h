/* The controller's records of its partitions, and changing them. `conf_path` and `error` are as for
 * slurm_query(). */
#pragma once

#include <stdint.h>

#include "hook/slurm/client/endpoint.h"

/* No string is NULL. */
struct partition_info {
	char *name;
	char *state; /* UP, DOWN, DRAIN or INACTIVE */
	char *nodes; /* a host list */
	int64_t priority_tier;
	/* The settings whose values are free text, such as AllowGroups, if they are set. */
	struct pair *texts;
	size_t text_count;
};

/* Zero-initialise it. */
struct partition_infos {
	struct partition_info *items;
	size_t count;
};

#define AUTO_PARTITION_INFOS __attribute__((cleanup(partition_info_free)))

enum slurm_result partition_info_query(struct partition_infos *partitions, const char *conf_path,
				       struct buffer *error);
/* Adds the slurm.conf line that would make the partition as it is now, apart from its Nodes.
 * `cluster` is the config in force. */
enum slurm_result partition_info_define(const struct partition_info *partition,
					const struct conf *cluster, const char *conf_path,
					struct buffer *line, struct buffer *error);
/* Returns 0 or -1. */
int partition_info_set_state(const char *conf_path, const char *name, const char *state,
			     struct buffer *error);
void partition_info_free(struct partition_infos *partitions);
