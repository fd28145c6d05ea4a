/* The controller's queue. `conf_path` and `error` are as for slurm_query(). */
#pragma once

#include <stdint.h>

#include "hook/slurm/client/endpoint.h"

/* No string is NULL. One that is not set is empty. */
struct job {
	const char *id;		/* as scontrol takes it, such as 7_2 */
	const char *number;	/* as slurmstepd has it */
	const char *state;	/* such as PENDING */
	const char *reason;	/* why it waits, or "None" */
	const char *partitions; /* separated by commas */
	const char *nodes;	/* the host list that it runs on */
	const char *required;	/* the host list that it asked for by name */
	const char *gres, *qos, *reservation, *batch_host, *submit_host, *comment;
	int64_t start_s; /* 0 if that is not known */
	int64_t end_s;	 /* INT64_MAX if that is not known, or it has no limit */
	const char *user, *account, *licenses, *features, *gres_per_job, *gres_per_task;
	const char *excluded; /* the host list that it must not run on */
	const char *memory;   /* for each node or each CPU, such as "4G" */
	int64_t min_nodes, max_nodes, tasks, cpus_per_task, cpus_per_node; /* 0 if not given */
	int64_t uid, gid;
	const char *allocated;	/* such as "cpu=2,mem=4G" */
	const char *time_limit; /* as squeue prints it */
	int64_t priority;	/* 0 if it is held */
	int64_t exit_code;
	int64_t batch; /* not 0 for a batch job */
	bool pending;
	bool started_since; /* it was pending in a saved state, and is not any more */
};

/* Zero-initialise it. The jobs point into text. */
struct jobs {
	struct job *items;
	size_t count;
	struct buffer text;
};

#define AUTO_JOBS __attribute__((cleanup(jobs_free)))

/* Two sorted lists. Zero-initialise it. */
struct job_numbers {
	struct list pending, started;
};

/* Which jobs to list. A member that is NULL leaves no job out, apart from those that have ended. */
struct job_filter {
	const char *node;   /* those on this node, with an item for each task of an array */
	const char *states; /* such as "R,S", or "all" */
	const char *users;  /* names or uids, separated by commas */
	const char *ids;    /* job ids, separated by commas */
};

/* `filter` may be NULL. */
enum slurm_result jobs_query(struct jobs *jobs, const char *conf_path,
			     const struct job_filter *filter, struct buffer *error);
/* Asks two controllers at once for all their jobs. Returns whether both have answered. */
bool jobs_query_two(struct jobs *first, const char *first_path, struct jobs *second,
		    const char *second_path, struct buffer *error);
/* Adds the number of each job that has not ended, and sorts. */
enum slurm_result jobs_query_numbers(struct job_numbers *numbers, const char *conf_path);
/* Adds the ids of the running jobs that manage their own steps, and had started by that time. */
enum slurm_result jobs_query_step_managers(struct list *ids, int64_t started_by_s);
/* Reads `text`, in which each field ends with the separator. */
void jobs_parse(struct jobs *jobs, const char *separator);
/* These carry jobs from one container to another. Each job is a section of the record, and its
 * fields go by name, so the two need not have the same columns. */
void jobs_put_record(const struct job *job, struct buffer *record);
void jobs_take_record(struct jobs *jobs, const struct buffer *record);
size_t jobs_column_count(void);
void jobs_free(struct jobs *jobs);

bool jobs_is_in_partition(const struct job *job, const char *partition);
bool jobs_any_in_partition(const struct jobs *jobs, const char *partition);

enum requeue_result { REQUEUE_DONE, REQUEUE_FAILED, REQUEUE_NOT_ALLOWED };

/* Sends a job back to the queue, unless it has finished by now. */
enum requeue_result jobs_requeue(const char *id, struct buffer *error);
