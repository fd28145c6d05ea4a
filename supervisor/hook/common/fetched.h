/* What a configless container knows about the configs that it has been sent: which one its slurmd
 * runs, which one it is trying, and which one it has refused. The start of slurmd, slurmd's gate
 * and the service slurm-link share it. Each config is a bundle, as bundle.h says. */
#pragma once

#include <sys/types.h>

#include "lib/base/fileset.h"

struct fetched {
	int lock_fd;
	struct buffer good;  /* the last on which slurmd has started; empty if none is known */
	struct buffer tried; /* the last that a slurmd was given; empty if it fetched its own */
	struct buffer next;  /* for the next start of slurmd, instead of `good` */
	pid_t tried_pid;     /* 0 once it is known how that went */
	int64_t tried_ms, changed_ms; /* when `tried` was given, and when `good` was */
	bool start_failed;	      /* the last slurmd that was started did not get ready */
	bool vetted;		      /* a config in force has passed the whole check */
	struct {
		char digest[DIGEST_SIZE]; /* empty if nothing is refused */
		char *why;
		int64_t retry_at_ms;
		unsigned count;
		bool at_start; /* slurmd was started on it, and failed */
	} refusal;
};

#define AUTO_FETCHED __attribute__((cleanup(fetched_close)))

/* Whether this container takes its config from the controller. */
bool fetched_is_in_use(void);
/* Locks the state and reads it. fetched_close() writes it back and unlocks it. */
struct fetched fetched_open(void);
void fetched_close(struct fetched *state);

/* Notes that this process is about to become a slurmd. With an empty bundle, it fetches its own. */
void fetched_note_try(struct fetched *state, const struct buffer *bundle);
/* Notes that the slurmd that was tried runs. */
void fetched_note_success(struct fetched *state);
/* The bundle may be tried again after a pause that grows. */
void fetched_note_refusal(struct fetched *state, const struct buffer *bundle, const char *why,
			  bool at_start);
void fetched_forget_refusal(struct fetched *state);

/* Runs this role's check on a bundle. Faults that `running` has too do not count, unless that is
 * empty. Returns -1, with the reasons, if the container cannot run the bundle. */
int fetched_check(const struct buffer *bundle, const struct buffer *running,
		  struct buffer *reasons);
/* The same for a bundle that is going live. One that has just passed is not checked again. */
int fetched_check_once(const struct buffer *bundle, const struct buffer *running,
		       struct buffer *reasons);
