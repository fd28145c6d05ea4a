/* The service slurm-lock in the container that holds the lock: it lets slurmctld start, shows that
 * it is alive, and hands control over when another controller should have it. */
#include <errno.h>
#include <stdio.h>

#include "hook/common/standby.h"
#include "hook/controller/lock/guard.h"
#include "hook/controller/lock/seat.h"
#include "hook/controller/lock/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/stage/store.h"

enum {
	KILL_MARGIN_MS = 2000, /* before another controller may break the lock */
	FIRST_REST_MS = 60000,
	LONGEST_REST_MS = 3600000,
};

void holder_begin(struct seat *seat)
{
	seat->holder.has_control = false;
	seat->holder.is_new = true;
	seat->holder.down_ms = 0;
	seat->holder.yield = YIELD_NOT;
	seat_set_mode(seat, LOCK_HOLDER);
}

void holder_release(struct seat *seat, const char *successor)
{
	AUTO_BUFFER struct buffer record = {0};

	guard_kill_later(0, 0);
	child_free(&seat->holder.takeover.child);
	seat->holder.takeover.started = false;
	seat_set_mode(seat, LOCK_STANDBY);
	seat_describe(seat, &record);
	record_put(&record, "released", "");
	record_put(&record, "next", successor);
	lock_file_write(&seat->lock, &record);
	lock_file_release(&seat->lock);
}

/* A full volume is no reason to stop. The others then hear nothing, and break the lock in time. */
static void show_life(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	AUTO_BUFFER struct buffer record = {0};

	seat_describe(seat, &record);
	if (situation_has_backups(situation)) {
		record_put_number(&record, "in-control", seat->holder.has_control);
		record_put_number(&record, "contacts", task_count_contacts());
		guard_keep_heartbeat(situation, seat->passed_ms);
	}
	if (seat->lock.fd < 0)
		return;
	if (lock_file_write(&seat->lock, &record) == 0)
		guard_kill_later(situation_has_backups(situation) &&
						 situation_daemon_runs(situation)
					 ? situation->pid
					 : 0,
				 situation->timeout_ms - KILL_MARGIN_MS);
	else if (errno == EIO || errno == ESTALE)
		lock_file_release(&seat->lock);
}

static void note_control(struct seat *seat)
{
	if (seat->holder.is_new && situation_has_backups(&seat->situation))
		fputs("this controller is in control\n", stderr);
	seat->holder.has_control = true;
	seat->holder.is_new = false;
	string_replace(&seat->holder.takeover_failure, NULL);
}

/* A backup slurmctld always starts as one, and has to be told to take over. */
static void take_control(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	struct task *takeover = &seat->holder.takeover;
	struct permission permission = permission_read();

	if (seat_collect(takeover)) {
		if (takeover->child.output.length > 0)
			fprintf(stderr, "%s\n", takeover->child.output.data);
		if (child_code(&takeover->child) == 0)
			note_control(seat);
		else
			string_replace(&seat->holder.takeover_failure,
				       buffer_text(&takeover->child.output));
		return;
	}
	if (seat->holder.has_control || takeover->started)
		return;
	if (!permission.in_control && !text_equal(permission.files, situation->files)) {
		seat_restart_daemon(seat);
		return;
	}
	/* A slurmctld that has only just got its permission is still preparing the state. */
	if (permission.in_control &&
	    endpoint_probe_controller(&situation->conf, NULL) != SLURM_ANSWERED)
		return;
	permission.in_control = true;
	permission_write(&permission);
	task_take_control(&takeover->child, situation);
	takeover->started = true;
}

static void run_daemon(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	struct permission permission = {.in_control = true};

	if (!situation_daemon_runs(situation)) {
		seat->holder.has_control = false;
		child_free(&seat->holder.takeover.child);
		seat->holder.takeover.started = false;
	}
	if (situation->daemon == DAEMON_ASKING)
		permission_grant(&permission);
	else if (situation->rank > 0 && situation_daemon_runs(situation))
		take_control(seat);
	else if (situation->daemon == DAEMON_READY)
		note_control(seat);
}

static void choose_successor(struct seat *seat)
{
	const struct situation *situation = &seat->situation;
	struct handover handover = {
		.rank = situation->rank,
		.timeout_ms = situation->timeout_ms,
		.was_shut_down = situation->exited_cleanly && !situation_daemon_runs(situation) &&
				 seat->holder.has_control,
		.is_stopped = situation->daemon == DAEMON_STOPPED,
		.is_failing = situation->daemon == DAEMON_DOWN ||
			      situation->daemon == DAEMON_FROZEN ||
			      seat->holder.takeover_failure != NULL,
		.down_ms = seat->holder.down_ms,
	};

	for (size_t rank = 0; rank < MOST_CONTROLLERS && seat->holder.yield == YIELD_NOT; rank++) {
		const struct buffer *other = situation_other(situation, rank);

		if (other == NULL)
			continue;
		handover.other_rank = (int)rank;
		handover.other_is_fit = record_get_number(other, "fit") != 0;
		/* A senior controller waits until no change is in progress. */
		handover.other_wants =
			record_get_number(other, "wants") != 0 && situation->fallback_stamp == NULL;
		handover.other_has_nodes = record_get_number(other, "has-nodes") != 0;
		seat->holder.yield = succession_yield(&handover);
		string_replace(&seat->holder.successor, record_get(other, "host"));
	}
}

static void announce_yield(const struct seat *seat)
{
	static const char *const reasons[] = {
		[YIELD_TO_SENIOR] = "it comes first in slurm.conf, and is back",
		[YIELD_CUT_OFF] = "the nodes reach it, and not this controller",
		[YIELD_SHUT_DOWN] = "slurmctld here was told to shut down",
		[YIELD_STOPPED] = "slurmctld here is stopped",
		[YIELD_FAILING] = "slurmctld here does not work",
	};

	fprintf(stderr, "handing control to %s: %s\n", seat->holder.successor,
		reasons[seat->holder.yield]);
}

/* slurmctld saves its state as it stops, so the lock is kept until then. */
static void hand_over(struct seat *seat)
{
	if (situation_daemon_runs(&seat->situation)) {
		seat_restart_daemon(seat);
		return;
	}
	if (seat->holder.yield == YIELD_FAILING)
		seat->follower.wants_at_ms =
			seat->now_ms +
			clock_backoff(seat->holder.failures++, FIRST_REST_MS, LONGEST_REST_MS);
	seat->follower.resigned_pid = seat->holder.yield == YIELD_SHUT_DOWN ? -1 : 0;
	holder_release(seat, seat->holder.successor);
}

void holder_turn(struct seat *seat)
{
	struct situation *situation = &seat->situation;
	bool has_backups = situation_has_backups(situation), was_new = seat->holder.is_new;

	if (has_backups || permission_is_asked() || !seat->holder.has_control)
		situation_read_daemon(situation);
	seat->holder.down_ms = situation->daemon == DAEMON_READY && seat->holder.has_control
				       ? 0
				       : seat->holder.down_ms + seat->passed_ms;
	if (has_backups && seat->holder.yield == YIELD_NOT) {
		situation_read_store(situation);
		situation_read_others(situation, seat->host_lock.path, seat->passed_ms);
		choose_successor(seat);
		if (seat->holder.yield != YIELD_NOT)
			announce_yield(seat);
	}
	show_life(seat);
	if (seat->holder.yield != YIELD_NOT) {
		hand_over(seat);
		return;
	}
	run_daemon(seat);
	/* The last holder's change is over once slurmctld runs on it here. */
	if (was_new && !seat->holder.is_new && situation->is_checked &&
	    text_equal(situation->live_stamp, situation->latest_stamp))
		store_forget(CONTROLLER_ROLE, "slurm", STORE_FALLBACK);
	if (has_backups)
		buffer_add(&seat->note, seat->holder.has_control ? "in control" : "taking control");
	if (seat->holder.takeover_failure != NULL)
		buffer_add(&seat->trouble, seat->holder.takeover_failure);
}
