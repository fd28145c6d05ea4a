/* The maintenance jobs that have been submitted. The log is kept on the volume, because Slurm
 * forgets a job after MinJobAge. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

enum job_log_state {
	JOB_LOG_HELD, /* submitted, but it cannot start before it is in the log */
	JOB_LOG_QUEUED,
	JOB_LOG_RUNNING,
	JOB_LOG_DONE,
	JOB_LOG_FAILED,
	JOB_LOG_DENIED, /* the node would not let it become its user */
	JOB_LOG_CANCELLED,
	JOB_LOG_LOST, /* it left the queue unseen, and may have run */
	JOB_LOG_STATES,
};

/* The job that runs one window's command on one node. */
struct job_log_entry {
	char window[64], node[256];
	enum job_log_state state;
	char job[16];
	char digest[17]; /* a digest of what the job was submitted with */
	int64_t until_s; /* the latest end that its window has had */
};

/* Zero-initialise it. */
struct job_log {
	bool reserved; /* Slurm may have reservations of ours */
	struct job_log_entry *entries;
	size_t count;
};

#define AUTO_JOB_LOG __attribute__((cleanup(job_log_free)))

int job_log_read(struct job_log *job_log, struct buffer *error);
/* Writes durably, and only if the log has changed. An empty log leaves no file. */
int job_log_write(const struct job_log *job_log, struct buffer *error);
struct job_log_entry *job_log_find(const struct job_log *job_log, const char *window,
				   const char *node);
/* Moves the last entry into the place of the dropped one. */
void job_log_drop(struct job_log *job_log, struct job_log_entry *entry);
void job_log_free(struct job_log *job_log);

/* Whether the entry's job may still be in the queue. */
bool job_log_is_open(const struct job_log_entry *entry);
