/* What the service slurm-link adds to a container's status. */
#pragma once

#define LINK_SERVICE "slurm-link"
/* It is in /run because sidecars share that. */
#define LINK_DIRECTORY "/run/slurm-link"
/* A FIFO there. A byte has the service look at the daemon and its files again. */
#define LINK_WAKE_NAME "wake"
/* On the controller: what `status --cluster --json` prints. Anyone may read it. */
#define LINK_CLUSTER_FILE LINK_DIRECTORY "/cluster.json"
/* In a node's run directory: members to merge into the init's status. */
#define STATUS_OVERLAY_NAME "status.json"

struct json_object;

/* Parses the init's reply to "status", and merges the overlay into it. The caller owns the result,
 * which is NULL if the reply is not JSON. */
struct json_object *status_parse(const char *reply);
/* The caller owns it. It is NULL unless the service runs on this controller. */
struct json_object *status_of_cluster(void);
