/* A watch: the files that are mounted, the files that are live, and its status. */
#pragma once

#include <time.h>

#include "init/service/service.h"
#include "init/watch/debounce.h"
#include "init/watch/inotify.h"
#include "init/watch/rollout.h"
#include "lib/base/child.h"
#include "lib/base/fileset.h"

/* The members of a base watch are itself and its layers. */
#define FOR_EACH_MEMBER(member, set, of_base)                                                      \
	FOR_EACH(struct watch, member, set)                                                        \
		if ((member)->base == (of_base))

enum watch_state { WATCH_WAITING, WATCH_APPLYING, WATCH_APPLIED, WATCH_HELD, WATCH_REJECTED };

struct worker {
	struct child child;
	int64_t started_ms;
	pid_t killed; /* an earlier child that was killed and has not been reaped, or 0 */
	int64_t killed_ms;
};

struct watch {
	struct watch_spec *spec; /* owned */
	struct watch *base;	 /* itself, unless it is a layer */

	enum watch_state state;
	char *reason;  /* why wanted and applied differ */
	bool deferred; /* only because the watch is turned off or rate-limited */
	int64_t reported_ms;
	char *note; /* what the check said of the applied change */
	/* Digests of the files that are mounted, swapped in, and confirmed. */
	char wanted[DIGEST_SIZE], live[DIGEST_SIZE], applied[DIGEST_SIZE];
	unsigned applies;
	struct timespec applied_at; /* of the last apply, by the wall clock */
	unsigned candidate;	    /* the generation that has the wanted files */
	bool judged;		    /* it has had a first outcome */
	bool refused;		    /* by a service, so the same bytes are not tried again */
	bool impossible;	    /* `to` is occupied, which no edit of the files can cure */
	struct list warned;
	char recorded[DIGEST_SIZE]; /* the last outcome that the history was told of */
	enum watch_state recorded_state;

	struct debounce debounce;
	struct watched_directories directories;
	struct worker rescan;
	bool polling; /* inotify has failed for it */
	bool hung;    /* a reading has timed out, and no rescan has come back since */
	bool touched; /* there has been an event since staging began */
	bool recheck; /* the check is to run even if the bytes are the same */
	unsigned retries;
	int64_t retry_at_ms, rescan_at_ms;
	int64_t acted_ms, *rule_acted_ms; /* for rate limits; 0 is never */
	struct request request;
	unsigned answered; /* the serial of the last request that has its outcome */

	/* The rest is used only in a base watch. */
	struct rollout rollout;
	struct worker worker;
	struct watch *member;	/* the member whose change is in progress */
	struct watch *swapped;	/* the member whose change was last swapped in */
	struct request serving; /* what the change in progress was requested with */
	struct buffer staged;	/* the staging worker's record */
	struct list asked;	/* the services that must answer on the live files */
	unsigned news_seen;	/* from action_count_news() */
	bool has_files;		/* the current generation is not empty */
};

struct watches {
	struct watch **items;
	size_t count;
	struct dict by_name;
	const char *role;
	const struct services *services;
	struct inotify inotify;
};

/* Takes over spec. */
struct watch *watch_new(struct watch_spec *spec);
void watch_redeclare(struct watch *watch, struct watch_spec *spec);
void watch_free(struct watch *watch);

const char *watch_name(const struct watch *watch);
const char *watch_state_name(enum watch_state state);
bool watch_wants_live_files(const struct watch *watch);
/* The caller frees these paths. Generation 0 gives NULL. */
char *watch_generation(const struct watch *watch, unsigned number);
char *watch_directory(const struct watch *watch);
/* A layer inherits its base watch's rate limits unless it sets `files`. */
struct watch *watch_rule_owner(const struct watch *watch);
/* Sets the state, and logs it if it has changed. */
void watch_report(struct watch *watch, enum watch_state state, const char *reason);
void watch_log_state(struct watch *watch);
/* Has the files read and checked again at that time, even if their bytes are the same. */
void watch_retry_at(struct watch *watch, int64_t when_ms);
void watch_schedule_rescan(struct watch *watch, int64_t now_ms);
/* Returns the serial to wait for in `answered`. */
unsigned watch_request(struct watch *watch, bool force);
