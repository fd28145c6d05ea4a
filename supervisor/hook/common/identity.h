/* Which controller or node of a slurm.conf this container is. */
#pragma once

#include "hook/slurm/conf/nodes.h"

/* 0 if this host is the primary, 1 if it is the first backup and so on, and -1 if it is neither. */
int identity_controller_rank(const struct conf *conf);
/* Fails unless this host is one of the controllers and this container can run as SlurmUser. */
int identity_check_controller(const struct conf *conf, struct buffer *error);
/* The node that this container's slurmd will be, or NULL. */
const struct slurm_node *identity_node(const struct nodes *nodes);
/* That node's name, or else the one that it takes as a dynamic node. The caller frees it. */
char *identity_name(const struct nodes *nodes);
/* The name that slurmd's -N or SLURM_INIT_NODE_NAME gives, which the caller frees, or NULL. */
char *identity_given_name(void);
/* Whether the user's own arguments to slurmd make it a dynamic node. */
bool identity_has_own_arguments(void);
/* The value of their --conf, which the caller frees, or NULL. */
char *identity_given_attributes(void);
/* Fails if slurmd would neither find itself nor be able to join as a dynamic node. */
int identity_check_node(const struct conf *conf, const struct nodes *nodes, struct buffer *error);
/* This host's name up to the first dot. It is never freed. */
const char *identity_host(void);
bool identity_is_this_host(const char *name);
