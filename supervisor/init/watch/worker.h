/* The steps that touch mounts and volumes, and so may block. Each runs in a fork of the init,
 * as the rollout's child, and prints a record. "reason" in it says why a step failed. */
#pragma once

#include "init/watch/watch.h"

enum stage_result {
	STAGE_DONE,
	STAGE_SAME,
	STAGE_UNSTEADY,
	STAGE_WAIT,
	STAGE_EMPTY,
	STAGE_BAD,
	STAGE_IMPOSSIBLE,
};

/* Unpacks what is stored as generation 2, and its fallback as 1. "latest" and "fallback" say
 * which there were. */
void worker_restore(const struct watches *set, struct watch *base);
/* Stages the rollout's member as generation `last`, and exits with a stage_result. Gives "digest",
 * "plain", "mark", "mark-error", "warning", and for rate limits "due", "limited" and "rule". */
void worker_stage(const struct watches *set, struct watch *base);
/* Stores a generation and swaps it in. Gives "same" if what goes live has not changed. */
void worker_commit(const struct watches *set, struct watch *base, unsigned number);
/* Drops the stored fallback, then becomes the `finally` command. */
void worker_tidy(const struct watches *set, struct watch *base, const struct list *environment);
/* For the watches that are due, gives the name of each whose content has "changed". */
void worker_rescan(struct watches *set, int64_t now_ms);
