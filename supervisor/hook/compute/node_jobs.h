/* The jobs on this node: as the controller has them, and as processes. */
#pragma once

#include "hook/common/node_settings.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/node_info.h"

enum slurm_result node_jobs_query(struct jobs *jobs);
/* Ends every job that the controller has on the node. Returns whether there was one. */
bool node_jobs_end_dead(const struct node_info *node);

/* These look at the job steps that run in this container, and need no controller. */
bool node_jobs_any_step(void);
bool node_jobs_has_step(const char *job_number);
bool node_jobs_any_extern_step(void);
bool node_jobs_has_process_of(uid_t uid);
/* Kills each slurmstepd, so that it reports nothing, and all that it has started. */
void node_jobs_kill_steps(void);
