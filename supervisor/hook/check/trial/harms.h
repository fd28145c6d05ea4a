/* The harm that a rehearsal has found, with the jobs grouped by their fate. */
#pragma once

#include "hook/check/review.h"

/* Zero-initialise it, and set the two logs. */
struct harms {
	const struct buffer *next_log, *control_log;
	struct harm {
		const char *fate;
		char *cause; /* of its first job, or NULL */
		struct list jobs;
	} *items;
	size_t count;
};

/* `fate` is a constant, as for affected_jobs_hold(). With no `cause`, Slurm's log is quoted. */
void harms_add(struct harms *harms, const struct job *job, const char *fate, const char *cause);
/* Adds a hold for each fate, and frees them. */
void harms_hold(struct harms *harms, const struct review *review);
/* "Slurm says: ..." with the first message that has both words and is only in the candidate's log.
 * The caller frees it. It is NULL if there is none. */
char *harms_quote(const struct buffer *next_log, const struct buffer *control_log, const char *word,
		  const char *other_word);
