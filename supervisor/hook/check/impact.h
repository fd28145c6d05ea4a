/* What a change removes or alters, and which jobs that would harm. */
#pragma once

#include "hook/check/review.h"
#include "hook/slurm/client/jobs.h"

/* Zero-initialise it. */
struct impact {
	struct list partitions; /* removed */
	struct list gone;	/* nodes that are removed, sorted */
	struct list reshaped;	/* nodes whose CPUs, memory or GRES change, sorted */
	struct list gres;	/* kinds of GRES that are removed */
	bool everything;	/* a guarded key changes */
};

#define AUTO_IMPACT __attribute__((cleanup(impact_free)))

/* From the two configs alone. */
void impact_find(struct impact *impact, const struct review *review);
bool impact_any(const struct impact *impact);
/* Adds a hold for each affected partition, node or GRES that has jobs, and names the jobs. */
void impact_hold_affected_jobs(const struct impact *impact, const struct review *review,
			       const struct jobs *jobs, struct buffer *holds);
void impact_free(struct impact *impact);
