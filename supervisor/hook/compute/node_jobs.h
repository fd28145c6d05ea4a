/* The jobs that the controller has on this node, and sending them back to the queue. */
#pragma once

#include "hook/common/node_settings.h"
#include "hook/slurm/client/jobs.h"

enum slurm_result node_jobs_query(struct jobs *jobs);
/* Whether nodesetUpdateJobPreemption requeues the job, once the node has drained for so long. */
bool node_jobs_is_due(const struct job *job, const struct node_settings *settings,
		      int64_t drained_ms);
/* Logs the outcome. A job that Slurm will not requeue keeps running, and is not tried again. */
void node_jobs_requeue(const struct job *job, const char *why);
