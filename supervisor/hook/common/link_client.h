/* Calling this container's service slurm-link. docs/development/link.md lists the requests. */
#pragma once

#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/record.h"
#include "lib/protocol/status.h"

#define LINK_SOCKET LINK_DIRECTORY "/socket"
/* The key that begins each node's section of a record. */
#define LINK_NODE "node"
/* How the controller describes a node that Slurm has nothing against, or does not know. */
#define LINK_IN_SERVICE "in service"
#define LINK_NOT_REGISTERED "not registered"

/* Returns -1 if the service does not run, or does not answer in time. */
int link_call(const struct buffer *request, int64_t timeout_ms, struct buffer *reply);
/* Has the service look at the daemon and its files again. It never waits. */
void link_wake(void);

/* Whether the slurm-link on that host takes a credential of the munged at a socket, or with NULL of
 * the usual one. It is SLURM_FAILED for a refusal, and SLURM_NOT_LISTENING for no answer. */
enum slurm_result link_knock(const char *host, const char *munge_socket);

/* On the controller: tells the service how Slurm sees each node. `members` gets a section for each
 * compute container that has connected. */
int link_share_nodes(const struct node_infos *nodes, struct buffer *members);

/* On a node: adds what the controller has last said. Returns whether it is connected now. */
bool link_read_notice(struct buffer *notice);
/* On a node: has the controller ask Slurm for this node's record and, unless `jobs` is NULL, for
 * its jobs. Slurm would send us every node and every job. Returns false if that has failed. */
bool link_query_self(struct node_infos *infos, struct jobs *jobs);
