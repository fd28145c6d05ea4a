/* What a change takes away or reshapes, and which jobs that would harm. */
#pragma once

#include "hook/check/review.h"
#include "hook/slurm/client/jobs.h"

/* Zero-initialise it. */
struct stakes {
	struct list partitions; /* removed */
	struct list gone;	/* nodes that are removed, sorted */
	struct list reshaped;	/* nodes that stay, but not as they are, sorted */
	struct list gres;	/* kinds of GRES that are removed */
	bool everything;	/* a guarded key changes */
};

#define AUTO_STAKES __attribute__((cleanup(stakes_free)))

/* From the two configs alone. */
void stakes_find(struct stakes *stakes, const struct review *review);
bool stakes_any(const struct stakes *stakes);
/* Adds a hold for each thing at stake that has jobs, naming them. */
void stakes_weigh(const struct stakes *stakes, const struct review *review, const struct jobs *jobs,
		  struct buffer *holds);
bool job_is_in_partition(const struct job *job, const char *partition);
void stakes_free(struct stakes *stakes);
