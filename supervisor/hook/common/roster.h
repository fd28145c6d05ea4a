/* The controller's record of what its nodes declare. The service slurm-roster writes it to the
 * volume, from where it is a layer of the slurm watch, and so goes live like any other change. */
#pragma once

#include "hook/slurm/conf/conf.h"

#define ROSTER_WATCH "slurm-roster"
#define ROSTER_DIRECTORY "roster"
/* Lines of "NODE SWITCH/PATH #JOINED", where the path may be empty. Its name puts it under that
 * file's rate limit. */
#define ROSTER_TOPOLOGY "topology.conf"
/* Lines of "GROUP", followed by any static nodes that are in it. */
#define ROSTER_GROUPS "groups"
/* Each group's NodeSet is named with this in front. */
#define ROSTER_SET_PREFIX "slurm-init-"

struct review;

/* layer.c: adds the partitions and the topology to the candidate. */
int roster_render(struct review *review);
/* topology.c: writes a topology.conf. Each of `placements` is "NODE" or "NODE SWITCH/PATH". */
void roster_draw_topology(const struct list *placements, struct buffer *text);
