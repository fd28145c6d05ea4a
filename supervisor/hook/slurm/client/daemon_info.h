/* What a running slurmctld or slurmd says of itself. */
#pragma once

#include "hook/slurm/client/slurm_query.h"

/* Adds the controller's settings to `listing`, for daemon_info_get(). `conf_path` and `error` are
 * as for slurm_query(). */
enum slurm_result daemon_info_config(struct buffer *listing, const char *conf_path,
				     struct buffer *error);
/* The value of "KEY = value" in such a listing, which the caller frees, or NULL. */
char *daemon_info_get(const struct buffer *listing, const char *key);

/* Begins to ask the slurmd at an endpoint for a listing of what its host really has, such as
 * "Actual CPUs". slurm_query_finish() gives the answer. `conf` says how to authenticate. */
void daemon_info_start_slurmd(struct slurm_query *query, const struct conf *conf,
			      const struct endpoint *slurmd, const char *local_host);

/* Pings the controller through the munged at a socket, or with NULL through the usual one. A
 * request can be read only by the SlurmUser that it names. */
enum slurm_result daemon_info_ping(const struct endpoint *controller, const char *slurm_user,
				   const char *munge_socket);

/* Pings the controller as a client with this slurm.conf would, but gives up sooner. */
bool daemon_info_reaches_controller(const char *conf_path, struct buffer *error);

/* The client that every installation of Slurm has. */
#define SLURM_ADMIN_CLIENT "scontrol"

/* The release of the Slurm that is installed here, such as "24.11.5", or "". It is never freed. */
const char *daemon_info_release(void);

/* Asks one controller of several whether it runs or, with `in_control`, whether it is in control.
 * `conf` says how to authenticate. */
bool daemon_info_controller_answers(const struct conf *conf, const struct endpoint *controller,
				    bool in_control, struct buffer *error);
/* Tells the backup with this number, which counts from 1, to take control. */
bool daemon_info_order_takeover(size_t number, struct buffer *error);
/* Pings the controller on the live config, for as long as a client would. */
bool daemon_info_ping_live(struct buffer *error);
