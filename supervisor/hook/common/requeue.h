/* Requeueing the jobs of a node that drains. */
#pragma once

#include "hook/common/node_settings.h"
#include "hook/slurm/client/jobs.h"

/* Logs the outcome. A job that Slurm will not requeue keeps running, and is not tried again. */
void requeue_job(const struct job *job, const char *why);
/* Whether nodesetUpdateJobPreemption requeues the job, once its node has drained for so long. */
bool requeue_is_due(const struct job *job, const struct node_settings *settings,
		    int64_t drained_ms);
void requeue_if_due(const struct job *job, const struct node_settings *settings,
		    int64_t drained_ms);
