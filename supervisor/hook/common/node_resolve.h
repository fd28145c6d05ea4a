/* Working a node's settings out from /config/init and the environment. */
#pragma once

#include "hook/common/node_settings.h"
#include "lib/yaml/tree.h"

/* Judges one document of /config/init, for every group. */
void node_settings_validate(const struct yaml_node *document, struct buffer *error);
/* Works out this container's, from a watch's settings and the environment. */
int node_settings_resolve(struct node_settings *settings, const struct yaml_node *document,
			  struct buffer *notes, struct buffer *error);
/* Adds every reason that a node may have been given as it first joined. */
void node_settings_initial_reasons(const struct yaml_node *document, struct list *reasons);
