/* The state of the service slurm-lock, which service.c shares with holder.c and follower.c. */
#pragma once

#include "hook/controller/lock/lock_file.h"
#include "hook/controller/lock/situation.h"
#include "hook/controller/lock/succession.h"
#include "lib/base/child.h"
#include "lib/protocol/lock.h"

/* A child whose result is wanted once. */
struct task {
	struct child child;
	bool started;
};

struct seat {
	enum lock_mode mode;
	struct situation situation;
	int64_t now_ms, passed_ms; /* the latter since the last turn, but for a long stall */
	char *container;	   /* random, and the same for as long as the container lasts */
	char *who;		   /* for people */
	struct lock_file host_lock, lock;
	struct buffer trouble, note; /* for the status; each turn writes them anew */
	struct task restart;
	pid_t restarted_pid;

	struct {
		struct watched_record lock; /* the holder's record */
		bool was_free, was_seen_held;
		struct task follow, probe;
		char *followed_stamp, *follow_failure;
		unsigned follow_attempts;
		int64_t follow_at_ms, behind_ms;
		enum slurm_result reach; /* of the holder's slurmctld, or else the primary's */
		int64_t unreachable_ms, unlocked_ms;
		bool is_unshared;
		int release; /* of the installed Slurm, as release_protocol() gives it */
		/* After it has given up control: when, and for which start, it asks for it again.
		 */
		int64_t wants_at_ms;
		pid_t resigned_pid;
	} follower;

	struct {
		struct task takeover;
		char *takeover_failure;
		bool has_control; /* its slurmctld has been in control since it last started */
		bool is_new;	  /* and has not been since the lock was taken */
		int64_t down_ms;
		enum yield yield;
		char *successor;
		unsigned failures;
	} holder;
};

/* Whether the task has ended since it was started. Its child then has the result. */
bool seat_collect(struct task *task);
/* Restarts slurmctld, which then asks for permission again. It does that once for each process. */
void seat_restart_daemon(struct seat *seat);
/* Starts a record for one of the two lock files. */
void seat_describe(struct seat *seat, struct buffer *record);
void seat_set_mode(struct seat *seat, enum lock_mode mode);

/* One turn without the lock, or with the lock but not yet the stored config. */
void follower_turn(struct seat *seat);
void holder_begin(struct seat *seat);
void holder_turn(struct seat *seat);
/* Says in the lock's file that no slurmctld of this container runs, and releases the lock. */
void holder_release(struct seat *seat, const char *successor);
