/* Comparing what two slurmctlds have made of the same saved state. Nothing here knows which key has
 * changed. */
#pragma once

#include "hook/check/trial/trial_daemon.h"

/* Holds the change for whatever the control has and the candidate has lost, and gives review->jobs
 * the control's jobs. It fails, and holds nothing, if one of the two does not answer.
 * `live_jobs`, unless NULL, has the sorted numbers of the jobs that have not ended since the save.
 */
int rehearsal_compare(struct review *review, const struct trial_daemon *control,
		      const struct trial_daemon *next, const struct job_numbers *live_jobs,
		      struct buffer *error);
