/* The roster is the controller's record of the groups and switches that its nodes declare. The
 * service slurm-roster writes it to the volume. From there it is a layer of the slurm watch, and so
 * it goes live like any other change. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define ROSTER_WATCH "slurm-roster"
#define ROSTER_DIRECTORY "roster"
/* Lines of "NODE SWITCH/PATH #JOINED", where the path may be empty. With this name, the rate limit
 * of topology.conf applies to it. */
#define ROSTER_TOPOLOGY "topology.conf"
/* Lines of "GROUP", followed by any static nodes that are in it. */
#define ROSTER_GROUPS "groups"
/* Each group's NodeSet is named with this in front. */
#define ROSTER_SET_PREFIX "slurm-init-"

/* Zero-initialise it. No string is NULL. */
struct roster {
	struct placement {
		char *node;
		char *switch_path; /* "" if the node declares none */
		char *joined;	   /* from the node's tag */
	} *placements;
	size_t placement_count;
	struct roster_group {
		char *name;
		struct list static_nodes;
	} *groups;
	size_t group_count;
};

#define AUTO_ROSTER __attribute__((cleanup(roster_free)))

void roster_place(struct roster *roster, const char *node, const char *switch_path,
		  const char *joined);
/* Gives NULL if there is no such group. */
struct roster_group *roster_find_group(const struct roster *roster, const char *name);
/* Adds the group unless it is there, and the node to it unless that is NULL. */
void roster_add_group(struct roster *roster, const char *name, const char *static_node);
/* A file that is missing counts as empty. */
void roster_read(struct roster *roster, const char *directory);
/* Sorts the roster, and writes the texts of its two files. */
void roster_format(struct roster *roster, struct buffer *topology, struct buffer *groups);
void roster_free(struct roster *roster);
