/* Submitting, releasing and cancelling a batch job that takes one whole node, on the live
 * slurm.conf. `error` is as for slurm_query(). */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

struct batch_job {
	const char *name, *comment, *node;
	const char *script;			/* its text */
	const char *partitions, *account, *qos; /* each may be NULL */
	int64_t time_limit_s;			/* whole minutes */
	int64_t deadline_s;			/* it is not started unless it can end by then */
};

/* Submits the job on hold. It gets no environment, its output is discarded, and it is never
 * requeued. Returns its id, which the caller frees, or NULL. */
char *batch_job_submit(const struct batch_job *job, struct buffer *error);
bool batch_job_release(const char *id);
/* Returns true only if the job is cancelled and has never started. */
bool batch_job_cancel_pending(const char *id);
