/* Whether a slurm.conf is about this container. */
#pragma once

#include "slurm/nodes.h"

/* This host must be the primary controller, and SlurmUser one that it can run as. */
int identity_check_controller(const struct conf *conf, struct buffer *error);
/* The hosts that are named as controllers, primary first, without their addresses. */
void identity_controllers(const struct conf *conf, struct list *names);
/* The node that this container's slurmd will be, or NULL. */
const struct slurm_node *identity_node(const struct nodes *nodes);
/* Fails if slurmd would not find itself. A dynamic node need not. */
int identity_check_node(const struct nodes *nodes, struct buffer *error);
/* This host's name up to the first dot. It is never freed. */
const char *identity_host(void);
bool identity_is_this_host(const char *name);
