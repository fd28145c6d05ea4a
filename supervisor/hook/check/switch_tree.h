/* From the nodes' switch paths to the tree of topology.conf. */
#pragma once

#include "hook/common/roster.h"

/* Adds the lines of a topology.conf that has every node of the roster. */
void switch_tree_render(const struct roster *roster, struct buffer *text);
