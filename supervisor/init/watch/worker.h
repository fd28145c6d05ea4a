/* The steps that may block on a mount or a volume. Each runs in a fork of the init. Unless it runs
 * a watch's command, it prints a record, in which "reason" says why the step failed. */
#pragma once

#include "init/watch/watch.h"

enum stage_result {
	STAGE_DONE,
	STAGE_SAME,
	STAGE_UNSTEADY,
	STAGE_WAIT,
	STAGE_EMPTY,
	STAGE_BAD,
	STAGE_IMPOSSIBLE
};

/* Unpacks the stored generations. "latest" and "fallback" say which there were. */
void worker_restore(const struct watches *set, struct watch *base);
/* Stages the base's `member` as generation `last`, and exits with a stage_result. Gives "digest",
 * "plain", the snapshot's record, and for rate limits "due", "limited" and "rule". */
void worker_stage(const struct watches *set, struct watch *base);
/* Stores a generation and swaps it in. Gives "same" if what goes live has not changed. */
void worker_commit(const struct watches *set, struct watch *base, unsigned number);
/* Runs `check`, `run`, `verify` or `finally`, whichever the rollout's state calls for. */
void worker_run_command(const struct watches *set, struct watch *base);
/* Reads the watch's mounts as its `rescan` worker. Exits with 0 if they have the wanted files. */
void worker_rescan(struct watch *watch);

/* Kills the worker if it is past its timeout or `limit_ms`, and returns whether it still runs. */
bool worker_runs(struct worker *worker, int64_t limit_ms, int64_t now_ms);
/* After a staging timeout: until a rescan gets through, that member's mounts are not staged. */
void worker_note_hang(struct watch *base);
/* Offers what wait() gave. */
void worker_claim(struct worker *worker, pid_t pid, int status);
