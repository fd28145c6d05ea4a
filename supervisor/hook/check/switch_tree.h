/* From the nodes' switch paths to the tree of topology.conf. */
#pragma once

#include "hook/common/roster.h"

/* A user's switch cannot have a '+' in its name, so these cannot collide with one. */
#define SWITCH_TOP "all+switches"
#define SWITCH_OWN_NODES "+nodes"

/* `members` are the nodes of a leaf, or else switches, with commas between them. */
typedef void switch_visitor(void *context, const char *name, bool is_leaf, const char *members);

/* Calls `visit` for each switch of a tree that has every node of the roster. */
void switch_tree_draw(const struct roster *roster, switch_visitor *visit, void *context);
/* Adds the lines of a topology.conf with that tree. */
void switch_tree_render(const struct roster *roster, struct buffer *text);
