/* Holds that name the jobs that a change would harm, their owners, and what would happen to them.
 */
#pragma once

#include "hook/check/review.h"

/* Adds "12 (alice)" to a list of jobs. */
void affected_jobs_add(struct list *affected, const struct job *job);
/* Unless the list is empty, holds the change with "FILE:LINE: job 12 (alice) FATE: CAUSE". A fate
 * is a phrase such as "would be killed". `line` and `cause` may be NULL. */
void affected_jobs_hold(const struct review *review, const struct conf_line *line,
			const struct list *affected, const char *fate, const char *cause);
