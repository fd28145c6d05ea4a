/* gres.conf, which only slurmd loads, and so the trial cannot judge. */
#pragma once

#include "hook/slurm/conf/nodes.h"

/* Finds what would be fatal to any slurmd. */
int gres_check(const struct conf *gres, struct buffer *error);
/* What it gives a node, as gres_normalise() would write it. The caller frees it. *detected says
 * whether AutoDetect adds to that. */
char *gres_of_node(const struct conf *gres, const char *node, bool *detected);
/* Fails if a device that it gives the node is not here. slurmd would wait 20 s, then die. */
int gres_check_devices(const struct conf *gres, const char *node, struct buffer *error);
