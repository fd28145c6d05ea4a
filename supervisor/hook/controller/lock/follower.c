/* The service slurm-lock in a container that does not hold the lock: it keeps the stored config
 * live, lets a backup slurmctld run on that config and no other, and takes the lock in its turn. */
#include <stdio.h>
#include <string.h>

#include "hook/common/identity.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/controller/lock/guard.h"
#include "hook/controller/lock/seat.h"
#include "hook/controller/lock/tasks.h"
#include "hook/controller/upgrade.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/stage/store.h"

enum {
	FIRST_FOLLOW_RETRY_MS = 500,
	LONGEST_FOLLOW_RETRY_MS = 30000,
	FOLLOW_MS = 5000,   /* it counts as fit for this long after a change */
	UNSHARED_MS = 5000, /* for which the primary may answer without the lock */
	SETTLE_MS = 3000,   /* for which a lock must be free before a backup starts beside it */
};

static bool is_backup(const struct seat *seat)
{
	return seat->situation.rank > 0;
}

/* A backup must also have checked that the config can run here. */
static bool has_stored_config(const struct seat *seat)
{
	const struct situation *situation = &seat->situation;

	return situation->latest_stamp == NULL ||
	       (text_equal(situation->live_stamp, situation->latest_stamp) &&
		(situation->is_checked || situation->fallback_stamp != NULL || !is_backup(seat)));
}

/* Until the holder has confirmed a change, the config from before it stays live here. */
static void follow(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	struct task *task = &seat->follower.follow;
	bool waits = situation->fallback_stamp != NULL && seat->mode != LOCK_TAKING_OVER;

	if (!text_equal(seat->follower.followed_stamp, situation->latest_stamp) ||
	    has_stored_config(seat)) {
		string_replace(&seat->follower.followed_stamp, situation->latest_stamp);
		string_replace(&seat->follower.follow_failure, NULL);
		seat->follower.follow_attempts = 0;
		seat->follower.follow_at_ms = seat->follower.behind_ms = 0;
	}
	if (seat_collect(task) && !has_stored_config(seat) && !waits &&
	    seat->follower.follow_attempts > 0) {
		const char *said = buffer_text(&task->child.output), *verdict = strstr(said, ": ");

		string_replace(&seat->follower.follow_failure,
			       verdict != NULL ? verdict + 2 : said);
	}
	if (has_stored_config(seat) || waits)
		return;
	seat->follower.behind_ms += seat->passed_ms;
	if (task->started || seat->now_ms < seat->follower.follow_at_ms)
		return;
	seat->follower.follow_at_ms =
		seat->now_ms + clock_backoff(seat->follower.follow_attempts++,
					     FIRST_FOLLOW_RETRY_MS, LONGEST_FOLLOW_RETRY_MS);
	task_follow(&task->child);
	task->started = true;
}

static void watch_lock(struct seat *seat)
{
	AUTO_BUFFER struct buffer record = {0};
	bool is_free = !lock_is_held(seat->lock.path);

	file_read(seat->lock.path, &record);
	watched_record_update(&seat->follower.lock, &record, seat->passed_ms);
	if (is_free != seat->follower.was_free)
		seat->follower.lock.unchanged_ms = 0;
	seat->follower.was_free = is_free;
	seat->follower.was_seen_held |= !is_free;
}

static void probe_holder(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	struct task *probe = &seat->follower.probe;
	bool is_free = seat->follower.was_free;
	int64_t rank = is_free ? 0 : record_get_number(&seat->follower.lock.record, "rank");

	if (seat_collect(probe))
		seat->follower.reach = child_code(&probe->child) >= 0
					       ? (enum slurm_result)child_code(&probe->child)
					       : SLURM_TIMED_OUT;
	else if (!probe->started && rank >= 0 && rank < (int64_t)situation->controllers.count &&
		 rank != situation->rank) {
		task_probe(&probe->child, situation, (size_t)rank);
		probe->started = true;
	}
	seat->follower.unreachable_ms = seat->follower.reach > SLURM_NOT_LISTENING && !is_free
						? seat->follower.unreachable_ms + seat->passed_ms
						: 0;
	seat->follower.unlocked_ms =
		seat->follower.reach == SLURM_ANSWERED && is_free && is_backup(seat)
			? seat->follower.unlocked_ms + seat->passed_ms
			: 0;
	seat->follower.is_unshared =
		is_free && (seat->follower.is_unshared || seat->follower.unlocked_ms > UNSHARED_MS);
}

/* Adds why this controller could not take over. Returns whether it could. */
static bool judge_fitness(struct seat *seat, struct buffer *why)
{
	const struct situation *situation = &seat->situation;
	const char *state = statedir_path(&situation->conf);

	if (is_backup(seat) && seat->follower.release == 0)
		seat->follower.release = release_of_installed();
	if (seat->follower.follow_failure != NULL)
		buffer_printf(why, "the stored config cannot run here: %s",
			      seat->follower.follow_failure);
	else if (seat->follower.behind_ms > FOLLOW_MS)
		buffer_add(why, "it has yet to take the stored config");
	else if (!is_backup(seat))
		return true;
	else if (seat->follower.is_unshared)
		buffer_add(why,
			   "the primary runs, but holds no lock on this volume; either the two "
			   "do not share it, or the primary has an older slurm-init");
	else if (situation->latest_stamp == NULL || !guard_has_heartbeat(situation))
		buffer_printf(why,
			      "no controller has run on the state in %s; is its volume shared?",
			      state);
	else if (seat->follower.release > 0 && release_of_state(state) > seat->follower.release)
		buffer_add(why, "the state was saved by a newer Slurm than this container has");
	return why->length == 0;
}

static bool another_is_fit(const struct situation *situation)
{
	for (size_t rank = 0; rank < MOST_CONTROLLERS; rank++)
		if (situation_other(situation, rank) != NULL &&
		    record_get_number(situation_other(situation, rank), "fit") != 0)
			return true;
	return false;
}

/* With its lock's file removed, a slurmctld that is in control keeps the place. */
static bool held_it_last(const struct seat *seat)
{
	const struct buffer *record = &seat->follower.lock.record;

	if (record->length == 0)
		return situation_daemon_runs(&seat->situation) && permission_read().in_control;
	return text_equal(record_get(record, "container"), seat->container) &&
	       record_get(record, "released") == NULL;
}

static enum claim decide(const struct seat *seat, bool is_fit)
{
	const struct situation *situation = &seat->situation;
	const struct buffer *record = &seat->follower.lock.record;
	const char *next = record_get(record, "next");

	return succession_claim(&(struct claimant){
		.rank = situation->rank,
		.has_backups = situation_has_backups(situation),
		.is_fit = is_fit && seat->follower.unlocked_ms == 0 &&
			  (!is_backup(seat) || situation->daemon != DAEMON_STOPPED),
		.another_is_fit = another_is_fit(situation),
		.timeout_ms = situation->timeout_ms,
		.is_free = seat->follower.was_free,
		.unchanged_ms = seat->follower.lock.unchanged_ms,
		.was_seen_held = seat->follower.was_seen_held,
		.was_this_container = held_it_last(seat),
		.was_this_host = text_equal(record_get(record, "host"), identity_host()),
		.was_released = record_get(record, "released") != NULL,
		.next = next == NULL			    ? NEXT_ANYONE
			: text_equal(next, identity_host()) ? NEXT_THIS_HOST
							    : NEXT_ANOTHER,
	});
}

static void claim(struct seat *seat, bool is_fit)
{
	enum claim claim = decide(seat, is_fit);
	bool was_holder = held_it_last(seat);

	if (claim == CLAIM_BREAK) {
		fprintf(stderr, "breaking the lock of %s, which has been silent for %jd s\n",
			record_text(&seat->follower.lock.record, "who"),
			(intmax_t)seat->follower.lock.unchanged_ms / 1000);
		lock_file_break(&seat->lock);
	}
	if (claim == CLAIM_NOT || lock_file_take(&seat->lock, &seat->trouble) <= 0)
		return;
	/* The last holder may have stored a change just before it ended. */
	situation_read_store(&seat->situation);
	if (was_holder || has_stored_config(seat)) {
		holder_begin(seat);
		return;
	}
	seat->follower.follow_attempts = 0;
	seat->follower.follow_at_ms = 0;
	seat_set_mode(seat, LOCK_TAKING_OVER);
}

static void complete_takeover(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	AUTO_FREE char *latest = store_path(CONTROLLER_ROLE, "slurm", STORE_LATEST);
	AUTO_FREE char *fallback = store_path(CONTROLLER_ROLE, "slurm", STORE_FALLBACK);
	AUTO_BUFFER struct buffer record = {0};

	seat_describe(seat, &record);
	lock_file_write(&seat->lock, &record);
	if (situation_has_backups(situation))
		guard_keep_heartbeat(situation, seat->passed_ms);
	if (has_stored_config(seat) ||
	    (situation->is_reverted &&
	     text_equal(situation->live_stamp, situation->fallback_stamp) &&
	     rename(fallback, latest) == 0))
		holder_begin(seat);
	else if (seat->follower.follow_failure != NULL)
		holder_release(seat, NULL);
}

/* A backup is deaf for its first 5 s, and would make a slurmctld that starts or reloads wait. */
static void run_backup(struct seat *seat, bool is_fit)
{
	const struct situation *situation = &seat->situation;
	struct permission permission = permission_read();
	bool is_quiet = seat->follower.was_free
				? seat->follower.lock.unchanged_ms >= SETTLE_MS
				: record_get_number(&seat->follower.lock.record, "in-control") != 0;
	bool may_start = is_backup(seat) && is_fit && is_quiet && has_stored_config(seat) &&
			 situation->fallback_stamp == NULL;

	if (situation_daemon_runs(situation) && permission.in_control) {
		guard_kill(situation->pid, "this container no longer holds the volume's lock");
	} else if (situation_daemon_runs(situation)) {
		if (!is_fit || (may_start && !text_equal(permission.files, situation->files)))
			seat_restart_daemon(seat);
		else if (situation->daemon == DAEMON_READY)
			task_answer_reload();
	} else if (situation->daemon == DAEMON_ASKING && may_start) {
		permission.in_control = false;
		memcpy(permission.files, situation->files, DIGEST_SIZE);
		permission_grant(&permission);
	}
}

/* After `scontrol takeover` it stays back until an admin restarts its slurmctld. */
static bool has_resigned(struct seat *seat)
{
	const struct situation *situation = &seat->situation;

	if (seat->follower.resigned_pid < 0 && situation->daemon == DAEMON_ASKING)
		seat->follower.resigned_pid = situation->pid;
	if (seat->follower.resigned_pid > 0 && seat->follower.resigned_pid != situation->pid)
		seat->follower.resigned_pid = 0;
	return seat->follower.resigned_pid != 0;
}

/* If the holder cannot be reached, either of the two may be cut off. The nodes show which. */
static bool has_most_nodes(const struct seat *seat)
{
	return seat->follower.unreachable_ms >= seat->situation.timeout_ms &&
	       task_count_contacts() >
		       record_get_number(&seat->follower.lock.record, "contacts") / 2;
}

static void show_fitness(struct seat *seat, bool is_fit)
{
	const struct situation *situation = &seat->situation;
	bool can_run = is_fit && situation->daemon >= DAEMON_ASKING && situation->rank >= 0;
	AUTO_BUFFER struct buffer record = {0};

	seat_describe(seat, &record);
	record_put_number(&record, "fit", can_run);
	record_put_number(&record, "wants",
			  !has_resigned(seat) && can_run && has_stored_config(seat) &&
				  seat->follower.reach <= SLURM_NOT_LISTENING &&
				  seat->now_ms >= seat->follower.wants_at_ms);
	record_put_number(&record, "has-nodes", has_most_nodes(seat));
	lock_file_write(&seat->host_lock, &record);
}

static void explain(struct seat *seat, const struct buffer *unfit)
{
	const char *who = record_text(&seat->follower.lock.record, "who");

	if (seat->trouble.length > 0)
		return;
	if (unfit->length > 0)
		buffer_printf(&seat->trouble, "it could not take over: %s", unfit->data);
	else if (seat->follower.was_free)
		buffer_add(&seat->note, "standing by; no controller is in control");
	else if (is_backup(seat))
		buffer_printf(&seat->note, "standing by for %s", who);
	else if (seat->follower.resigned_pid != 0)
		buffer_printf(
			&seat->trouble,
			"control was handed to %s; to take it back: slurm-init restart slurmctld",
			who);
	else
		buffer_printf(&seat->trouble,
			      "waiting for the state volume, whose lock is held by %s", who);
}

void follower_turn(struct seat *seat)
{
	struct situation *situation = &seat->situation;
	AUTO_BUFFER struct buffer unfit = {0};
	bool has_place = seat->host_lock.fd >= 0, is_fit;

	situation_read_store(situation);
	situation_read_daemon(situation);
	if (seat->mode != LOCK_TAKING_OVER) {
		watch_lock(seat);
		if (situation_has_backups(situation)) {
			situation_read_others(situation, seat->host_lock.path, seat->passed_ms);
			probe_holder(seat);
		}
	}
	is_fit = judge_fitness(seat, &unfit) && has_place;
	if (seat->mode == LOCK_TAKING_OVER)
		complete_takeover(seat);
	else if (has_place)
		claim(seat, is_fit);
	if (seat->mode == LOCK_HOLDER)
		return;
	if (seat->mode == LOCK_STARTING)
		seat_set_mode(seat, LOCK_STANDBY);
	follow(seat);
	run_backup(seat, is_fit);
	if (has_place)
		show_fitness(seat, is_fit);
	if (seat->mode == LOCK_TAKING_OVER)
		buffer_add(&seat->note, "taking control");
	else
		explain(seat, &unfit);
}
