/* A node's settings as the attributes of its NodeName line. */
#pragma once

#include "hook/common/node_settings.h"
#include "hook/common/node_tag.h"

/* The caller frees these. Each is empty if the settings give nothing. */
char *profile_gres(const struct node_settings *settings);
char *profile_features(const struct node_settings *settings);
/* Adds the attributes of a dynamic node, and fills in its tag's shape, labels and `joined`. `own`
 * is the value of the user's own --conf, or NULL. Its features and weight become part of the
 * settings, and its other attributes take the place of those that slurm-init would give. */
void profile_describe(struct node_settings *settings, const char *own, struct buffer *attributes,
		      struct node_tag *tag);
