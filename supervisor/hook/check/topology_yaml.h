/* Adds the nodes' switch paths to a site's topology.yaml. */
#pragma once

#include "hook/common/hook.h"
#include "hook/common/roster.h"

#define TOPOLOGY_YAML "topology.yaml"

/* Writes the merged file to `text`. Notes and rejections go to the hook. */
int topology_yaml_merge(const char *path, const struct roster *roster, struct buffer *text,
			struct hook *hook);
