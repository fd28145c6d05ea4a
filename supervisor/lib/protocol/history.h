/* How the init has slurm-init-hook record the outcome of a change. The hook runs in the background,
 * with a check's variables: CANDIDATE has the files that were judged, and CURRENT those before. */
#pragma once

#define HISTORY_COMMAND "record-change"

/* The arguments, by their place after the command. */
enum history_argument {
	HISTORY_TIME = 1, /* nanoseconds since the epoch */
	HISTORY_BASE,	  /* the base watch */
	HISTORY_DIGEST,
	HISTORY_VERDICT,
	HISTORY_REASON,
	HISTORY_SECRETS, /* from here on, the names of the secret files */
};

/* In the run directory. Each recording holds a shared lock on it, so that a reader can wait. */
#define HISTORY_LOCK "watch"
