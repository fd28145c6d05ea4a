/* What the controller says of its partitions, reservations and jobs, and telling it things. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* The comment on our reservations, and the start of that on our jobs. */
#define SURVEY_MARK "made by slurm-init"

struct survey_partition {
	const char *name;
	int64_t tier;
	struct list nodes; /* sorted */
};

struct survey_reservation {
	char *name;
	bool ours;
	int64_t start_s, end_s;
	struct list nodes; /* sorted */
};

struct survey_job {
	const char *id, *state, *reservation, *nodes;
	int64_t end_s; /* INT64_MAX if it has no limit */
	int exit_code;
	const char *errand; /* "WINDOW NODE" if it is one of ours, or NULL */
};

/* Zero-initialise it. */
struct survey {
	struct list nodes; /* sorted: those of any partition, as no job can reach another */
	struct survey_partition *partitions;
	struct survey_reservation *reservations;
	struct survey_job *jobs; /* those that have nodes, and ours in any state */
	size_t partition_count, reservation_count, job_count;
	struct buffer answers[3]; /* which the rest points into */
};

#define AUTO_SURVEY __attribute__((cleanup(survey_free)))

int survey_take(struct survey *survey, struct buffer *error);
const struct survey_reservation *survey_reservation(const struct survey *survey, const char *name);
void survey_free(struct survey *survey);

/* Runs a client. answer may be NULL. On failure, error gets what it said, as one line. */
int survey_tell(const char *const *argv, struct buffer *answer, struct buffer *error);
