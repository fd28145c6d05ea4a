/* A watch: what is wanted of it, what is applied, and the change on its way between them. */
#pragma once

#include <time.h>

#include "init/service/service.h"
#include "init/watch/observer.h"
#include "init/watch/pacing.h"
#include "lib/base/child.h"
#include "lib/base/fileset.h"

enum watch_state { WATCH_WAITING, WATCH_APPLYING, WATCH_APPLIED, WATCH_HELD, WATCH_REJECTED };

enum rollout_step {
	STEP_IDLE,
	STEP_RESTORE,
	STEP_STAGE,
	STEP_CHECK,
	STEP_COMMIT,
	STEP_ACT,
	STEP_RUN,
	STEP_VERIFY,
	STEP_SWAP_BACK,
	STEP_TIDY,
};

enum action { ACTION_NONE, ACTION_USUAL, ACTION_RESTART };

/* What `slurm-init apply` asks for. */
struct request {
	unsigned serial;
	bool push;  /* act even on the same bytes, and at once */
	bool force; /* and despite a hold */
};

/* A watch and its layers share one, so their changes go one at a time. Generations are numbered
 * from 1, and 0 is none. */
struct rollout {
	enum rollout_step step;
	struct child child;
	struct watch *member; /* whose change this is */
	struct request request;
	struct buffer staged; /* the staging worker's record */
	unsigned current, previous, last;
	bool in_use; /* something may have run on the current generation */
	bool has_files;

	enum action verdict;
	enum action owed; /* swapped in, and not confirmed yet */
	struct watch *debtor;
	struct list asked; /* the services whose answers it is owed */
	bool spare_restarts;
	bool first_look;
	bool going_back;
	bool stalemate;	  /* the services took neither the new files nor the old */
	bool no_way_back; /* forced through that, so a refusal is not answered by a swap */
	bool run_owed;
	unsigned attempts;
	int64_t act_at_ms; /* when to try again, or to stop waiting for an answer */
	int64_t calm_until_ms;
	unsigned verdicts_seen;

	unsigned tidy_attempts;
	int64_t tidy_at_ms;
};

struct watch {
	struct watch_spec *spec; /* owned */
	struct watch *base;	 /* itself, unless it is a layer */
	struct rollout rollout;	 /* used only in a base */

	enum watch_state state;
	char *reason; /* why wanted and applied differ */
	int64_t reported_ms;
	char *note; /* what the check said of the applied change */
	char wanted[DIGEST_SIZE], live[DIGEST_SIZE], applied[DIGEST_SIZE];
	unsigned applies;
	struct timespec applied_at; /* of the last of them, by the wall clock */
	unsigned candidate;	    /* the generation that has `wanted` */
	bool judged;		    /* it has had a first verdict */
	bool refused;		    /* by a service, so the same bytes are not tried again */
	bool impossible;	    /* no edit can cure it */

	struct pacing pacing;
	bool touched; /* since staging began */
	bool rejudge; /* even if the bytes are the same */
	unsigned retries;
	int64_t retry_at_ms, rescan_at_ms;
	int64_t acted_ms, *rule_acted_ms; /* for rate limits; 0 is never */
	struct request request;
	unsigned answered; /* the serial of the last request that has its outcome */

	struct list marks; /* as in struct snapshot */
	bool polling;
	struct list warned;
};

struct watches {
	struct watch **items;
	size_t count;
	const char *role;
	const struct services *services;
	struct observer observer;
	bool warned_of_limit;
	struct child rescan;
	struct list stray_marks; /* hinted at while a worker may have been adding them */
	/* Puts the declarations in a directory into force, or says why not. It adds to `awaited`
	 * the services that must come up on them. */
	int (*declare)(void *context, const char *directory, struct list *awaited,
		       struct buffer *error);
	void *context;
};

/* Takes over spec. */
struct watch *watch_new(struct watch_spec *spec);
void watch_redeclare(struct watch *watch, struct watch_spec *spec);
void watch_free(struct watch *watch);

const char *watch_name(const struct watch *watch);
const char *watch_state_name(enum watch_state state);
/* The caller frees it. Generation 0 gives NULL. */
char *watch_generation(const struct watch *watch, unsigned number);
char *watch_directory(const struct watch *watch);
/* The watch whose `files` limit the rate of this one's changes: for a layer with none, its base. */
struct watch *watch_rule_keeper(const struct watch *watch);
/* Sets the state, and logs it if it is news. */
void watch_report(struct watch *watch, enum watch_state state, const char *reason);
void watch_remind(struct watch *watch);
/* Has it looked at again at that time, even if its bytes are the same. */
void watch_retry_at(struct watch *watch, int64_t when_ms);
/* Returns the serial to wait for in `answered`. */
unsigned watch_request(struct watch *watch, bool force);
