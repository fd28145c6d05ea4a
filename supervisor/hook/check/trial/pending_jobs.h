/* Whether pending jobs, and new ones, could still start on the candidate. */
#pragma once

#include "hook/check/trial/harms.h"

/* The two paths reach the rehearsal's daemons. */
void pending_jobs_check(struct review *review, const char *control_conf, const char *next_conf,
			const struct jobs *pending, struct harms *harms);
