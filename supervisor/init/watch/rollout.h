/* The state machine that takes a change from a mount to its services. It only decides; pipeline.c
 * acts. docs/development/rollout.md has the transition table. */
#pragma once

#include "lib/spec/spec.h"

/* The step that is in progress. */
enum rollout_state {
	ROLLOUT_IDLE,
	ROLLOUT_RESTORING, /* the stored generation, at boot */
	ROLLOUT_STAGING,
	ROLLOUT_CHECKING,
	ROLLOUT_COMMITTING, /* storing the candidate and swapping it in */
	ROLLOUT_DECLARING,  /* the daemon is to put the live declarations into force */
	ROLLOUT_AWAITING,   /* the services' answers */
	ROLLOUT_PROBING,    /* `verify`, because the services have not answered in time */
	ROLLOUT_RUNNING,
	ROLLOUT_VERIFYING,
	ROLLOUT_ROLLING_BACK,
	ROLLOUT_FINISHING, /* `finally` */
};

/* What is known of the live files. In every state but the first, an action is pending. */
enum live_state {
	LIVE_CONFIRMED,
	LIVE_NEW,
	LIVE_ROLLED_BACK,
	LIVE_STALEMATE, /* the old files, after the services have failed on both old and new */
	LIVE_RETRIED,	/* new files after a stalemate */
	LIVE_FORCED,	/* the same by `apply --force`, so a refusal does not roll them back */
};

enum rollout_event {
	ON_BOOT,
	ON_TICK,
	ON_CHANGE,	 /* a tick at which a mount is due to be read */
	ON_SERVICE_NEWS, /* one of the services has got ready or crashed */
	/* The rest end the step that is in progress. */
	ON_SUCCESS,
	ON_FAILURE, /* which says nothing about the files */
	ON_REFUSAL,
	ON_TIMEOUT, /* of the wait for the services */
	ON_HOLD,
	ON_UNCHANGED,
	ON_UNSTEADY, /* the files changed while they were read */
	ON_NO_FILES,
	ON_CANCEL,
};

enum rollout_command {
	DO_NOTHING,
	/* These start a step. */
	DO_RESTORE,
	DO_STAGE,
	DO_CHECK,
	DO_COMMIT,
	DO_DECLARE,
	DO_AWAIT,
	DO_ASK,
	DO_ASK_AGAIN,
	DO_RESUME, /* ask again after a boot */
	DO_PROBE,
	DO_RUN,
	DO_VERIFY,
	DO_ROLL_BACK,
	DO_FINISH,
	/* These give the outcome of a change, and leave the rollout idle. */
	DO_CONFIRM,
	DO_CONFIRM_ROLLBACK,
	DO_KEEP,
	DO_READ_AGAIN,
	DO_REJECT,
	DO_HOLD,
	DO_WAIT,
	DO_WAIT_FOR_FILES,
	DO_WAIT_FOR_APPLY,
	DO_WAIT_FOR_INTERVAL,
	DO_RETRY_ACTION,
	DO_RETRY_NEW_FILES,
};

/* What the services must do to take the live files, from the least to the most. */
enum action { ACTION_NONE, ACTION_SIGNAL_ONLY, ACTION_USUAL, ACTION_RESTART };

/* The generations that a boot unpacks from the store. */
enum { RESTORED_FALLBACK = 1, RESTORED_LATEST = 2 };

/* What `slurm-init apply` asks for. */
struct request {
	unsigned serial;
	bool push;  /* act even on the same bytes, and at once */
	bool force; /* and despite a hold */
};

/* A watch and its layers share one, so their changes go one at a time. */
struct rollout {
	enum rollout_state state;
	enum live_state live;
	unsigned current, previous, last; /* generations, numbered from 1; 0 is none */
	bool in_use;			  /* something may have run on the current generation */
	bool first_files;		  /* the watch had none before, so `run` is skipped */
	enum action verdict;		  /* what the check asks for the candidate */
	enum action action;		  /* for the live files */
	unsigned action_attempts, finish_attempts;
	int64_t action_due_ms; /* when to try again, or to stop waiting for an answer */
	int64_t finish_due_ms;
	int64_t grace_end_ms; /* no mount is read before this; 0 once it has passed */
};

/* An event, its time, and the facts that a decision on it may depend on. */
struct rollout_input {
	enum rollout_event event;
	int64_t now_ms;
	const struct watch_spec *spec; /* of the base watch */
	struct request request;
	enum action verdict; /* of the check, or ACTION_USUAL if there is none */
	int64_t allowed_ms;  /* when the rate limits let the candidate go live */
	bool turned_off;
	bool first_files;
	bool same_files;   /* the commit has changed no live file */
	bool refused;	   /* the services have refused the files that are mounted */
	bool has_fallback; /* the store also had the generation before the latest */
	bool has_services;
	bool asked; /* some service has been asked to take the live files */
};

enum rollout_command rollout_decide(struct rollout *rollout, const struct rollout_input *in);
/* The generation to go back to if the services refuse the one that is committed next. */
unsigned rollout_fallback(const struct rollout *rollout, const struct watch_spec *spec);
/* When to send the next ON_TICK or ON_TIMEOUT. */
int64_t rollout_deadline(const struct rollout *rollout);
