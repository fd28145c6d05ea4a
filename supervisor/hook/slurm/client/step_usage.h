/* What the steps of running jobs use. `conf_path` is as for slurm_query(). */
#pragma once

#include "hook/slurm/client/jobs.h"

/* In bytes, summed over a job's steps. */
struct memory_use {
	int64_t resident, virtual;
};

/* Asks the job's nodes. Returns false if that gives no figure. */
bool step_usage_memory(const char *conf_path, const struct job *job, struct memory_use *use);
/* The bytes that the job was given on all its nodes together. */
int64_t step_usage_memory_limit(const struct job *job);
/* Adds the ids of the jobs that run a step whose number is at least this. */
void step_usage_jobs_past(const char *conf_path, int64_t step_number, struct list *job_ids);
