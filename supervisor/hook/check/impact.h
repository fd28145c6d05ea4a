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
/* Holds the change for the jobs that it would harm, as far as a rehearsal has not shown that. */
void impact_apply_rules(const struct impact *impact, struct review *review,
			const struct jobs *jobs);
void impact_free(struct impact *impact);
/* Whether State=FUTURE takes a node out of use. From Slurm 25.05 on, it keeps the state it has. */
bool impact_future_sets_aside(void);
