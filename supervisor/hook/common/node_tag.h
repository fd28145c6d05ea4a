/* What a node tells the controller about itself. The tag is sent as the node's InstanceId, which
 * Slurm takes at a registration, saves and shows, but does not act on. */
#pragma once

#include <stdbool.h>

/* A dynamic node gets a feature of this prefix followed by its group's name. */
#define GROUP_FEATURE_PREFIX "group_"

/* The InstanceType of a node that mounts the config. Slurm does not know which nodes fetch it. */
#define MOUNTED_INSTANCE_TYPE "slurm-init:mounted"

/* Zero-initialise it. It owns the strings, of which none is NULL once it has been read. */
struct node_tag {
	char *shape;  /* a digest of the CPUs, memory and GRES; empty on a static node */
	char *labels; /* the same for the features and the weight */
	char *joined; /* when the controller's record of it was made */
	char *group;
	char *switch_path;
};

#define AUTO_NODE_TAG __attribute__((cleanup(node_tag_free)))

/* The caller frees these. */
char *node_tag_format(const struct node_tag *tag);
char *node_tag_digest(const char *text);
/* Returns false if the InstanceId is not one of our tags. */
bool node_tag_read(struct node_tag *tag, const char *instance_id);
void node_tag_free(struct node_tag *tag);
