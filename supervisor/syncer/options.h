/* The syncer's settings, which the chart gives as JSON in the variable SLURM_INIT_SYNCER. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

struct json_object;

/* They last until the next options_parse(). */
struct options {
	struct json_object *all;
	const char *cluster;
	struct list controllers; /* each is "HOST:PORT" */
	bool watches_hosts, logs_requests, logs_actions;
	struct list topology_labels; /* from the top of the tree down */
	struct list host_labels;     /* all that any setting names */
	struct json_object *groups;  /* NAME: {maxUnavailable, dynamicFeatures} */
};

extern struct options options;

int options_parse(const char *json, struct buffer *error);
/* How many of a group's `desired` pods a rollout may take out of service. It is at least 1. */
int64_t options_max_unavailable(const char *group, int64_t desired);
/* LABEL: {prefix}, for each label of a host that gives its node a feature, or NULL. */
struct json_object *options_dynamic_features(const char *group);
