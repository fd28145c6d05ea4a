/* A rollout up to the swap: stage, check, and commit or turn away. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/watch/generation.h"
#include "init/watch/marks.h"
#include "init/watch/rollout_steps.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/protocol/check.h"

enum { UNSTEADY_RETRY_MS = 20, QUIET_RETRIES = 50 };

void stage_begin(struct watches *set, struct watch *base, struct watch *member)
{
	struct rollout *rollout = &base->rollout;

	rollout->member = member;
	rollout->request = member->request;
	rollout->step = STEP_STAGE;
	rollout->last++;
	observer_open(&set->observer);
	worker_stage(set, base);
	pacing_begin(&member->pacing);
	member->request.push = member->request.force = false;
	member->touched = member->rejudge = false;
	member->retry_at_ms = NEVER;
}

static void warn_once(struct watch *member, const struct buffer *record)
{
	AUTO_LIST struct list warnings = {0};

	record_get_list(record, "warning", &warnings);
	for (size_t i = 0; i < warnings.count; i++) {
		if (list_has(&member->warned, warnings.items[i]))
			continue;
		log_warn("watch %s: %s", watch_name(member), warnings.items[i]);
		list_add(&member->warned, warnings.items[i]);
	}
}

/* The files moved while they were read: drop that reading, and keep the request for the next. */
static void read_again(struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;

	if (member->retries > QUIET_RETRIES) {
		rollout_conclude_for_now(base, WATCH_WAITING, "the files keep changing");
		return;
	}
	member->retries += !member->touched;
	member->request.push |= rollout->request.push;
	member->request.force |= rollout->request.force;
	member->rejudge = true;
	if (!member->touched)
		watch_retry_at(member, clock_now_ms() + UNSTEADY_RETRY_MS);
	rollout->request = (struct request){0};
	rollout->member = NULL;
	rollout->step = STEP_IDLE;
}

static void conclude_unchanged(struct watch *base)
{
	struct watch *member = base->rollout.member;
	bool owes = base->rollout.owed != ACTION_NONE && base->rollout.debtor == member;

	if (strcmp(member->wanted, member->live) != 0 ||
	    (owes && member->state == WATCH_APPLYING)) {
		rollout_conclude(base, member->state, member->reason);
		return;
	}
	if (member->reason != NULL && member->judged && !owes)
		log_info("watch %s: the files are those in force again", watch_name(member));
	member->candidate = 0;
	if (!owes)
		memcpy(member->applied, member->live, DIGEST_SIZE);
	rollout_conclude(base, owes ? WATCH_APPLYING : WATCH_APPLIED, NULL);
}

static void note_wanted(struct watch *member, const char *digest)
{
	if (digest != NULL && strcmp(digest, member->wanted) == 0)
		return;
	/* Files that could not be read have no digest, so the next reading counts as new. */
	snprintf(member->wanted, DIGEST_SIZE, "%s", digest != NULL ? digest : "");
	member->candidate = 0;
	member->refused = false;
	if (digest == NULL)
		return;
	member->retries = 0;
	if (strcmp(digest, member->live) != 0)
		watch_report(member, WATCH_APPLYING, NULL);
}

static void commit_begin(const struct watches *set, struct watch *base, enum action verdict);

void stage_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;
	int result = child_code(&rollout->child);
	const struct buffer *record = &rollout->staged;
	const char *reason;

	if (result < 0) {
		rollout_conclude_for_now(base, WATCH_WAITING,
					 rollout_child_said(base, "reading the files"));
		return;
	}
	buffer_append(&rollout->staged, rollout->child.output.data, rollout->child.output.length);
	reason = record_get(record, "reason");
	marks_update(set, member, record);
	warn_once(member, record);
	if (result == STAGE_UNSTEADY || (member->touched && record_get_number(record, "plain"))) {
		read_again(base);
		return;
	}
	note_wanted(member, record_get(record, "digest"));
	if (result == STAGE_DONE || (result == STAGE_BAD && member->wanted[0] != '\0'))
		member->candidate = rollout->last;
	member->impossible = result == STAGE_IMPOSSIBLE;
	if (result == STAGE_SAME)
		conclude_unchanged(base);
	else if (result == STAGE_WAIT)
		rollout_conclude_for_now(base, WATCH_WAITING, reason);
	else if (result == STAGE_EMPTY)
		rollout_conclude(base, WATCH_WAITING, reason);
	else if (result != STAGE_DONE)
		rollout_conclude(base, WATCH_REJECTED, reason);
	else if (base->spec->check.count > 0)
		rollout_run_command(set, base, STEP_CHECK, &base->spec->check);
	else
		commit_begin(set, base, ACTION_USUAL);
}

/* A change that needs no action costs nothing, so no rate limit holds it back. */
static bool wait_for_turn(struct watch *base, enum action verdict)
{
	const struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;
	int64_t due_ms = record_get_number(&rollout->staged, "due");
	AUTO_FREE char *reason = NULL;

	if (rollout->request.push || !rollout->in_use)
		return false;
	if (!member->spec->enabled || !base->spec->enabled) {
		reason = string_format("the watch is turned off; to take the change: slurm-init "
				       "apply %s",
				       watch_name(member));
	} else if (verdict != ACTION_NONE && due_ms > clock_now_ms()) {
		reason =
			string_format("%s is rate-limited and goes live when its interval is over; "
				      "to take it now: slurm-init apply %s",
				      record_get(&rollout->staged, "limited"), watch_name(member));
		watch_retry_at(member, due_ms);
	} else {
		return false;
	}
	rollout_conclude(base, WATCH_WAITING, reason);
	return true;
}

static void commit_begin(const struct watches *set, struct watch *base, enum action verdict)
{
	struct rollout *rollout = &base->rollout;

	if (wait_for_turn(base, verdict))
		return;
	string_replace(&rollout->member->note,
		       rollout->step == STEP_CHECK && rollout->child.output.length > 0
			       ? rollout_child_said(base, "the check")
			       : NULL);
	rollout->verdict = verdict;
	rollout->going_back = false;
	rollout->step = STEP_COMMIT;
	worker_commit(set, base, rollout->last);
}

void check_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	int code = child_code(&rollout->child);
	AUTO_FREE char *candidate = watch_generation(base, rollout->last);
	AUTO_BUFFER struct buffer lack = {0};

	rollout->tidy_at_ms = 0;
	/* If the space ran out meanwhile, neither a yes nor a no is about the files. */
	if (generation_check_room(candidate, &lack) < 0)
		rollout_conclude_for_now(base, WATCH_WAITING, lack.data);
	else if (code == VERDICT_APPLY ||
		 (code == VERDICT_HOLD && rollout->request.force && rollout->in_use))
		commit_begin(set, base, ACTION_USUAL);
	else if (code == VERDICT_RESTART)
		commit_begin(set, base, ACTION_RESTART);
	else if (code == VERDICT_NO_ACTION)
		commit_begin(set, base, ACTION_NONE);
	else if (code == VERDICT_HOLD)
		rollout_conclude_for_now(base, rollout->current > 0 ? WATCH_HELD : WATCH_WAITING,
					 rollout_child_said(base, "the check"));
	else
		rollout_conclude(base, WATCH_REJECTED, rollout_child_said(base, "the check"));
}

static void stamp_rate_limits(struct watch *member, const struct buffer *staged)
{
	struct watch *keeper = watch_rule_keeper(member);
	AUTO_LIST struct list rules = {0};

	member->acted_ms = clock_now_ms();
	record_get_list(staged, "rule", &rules);
	for (size_t i = 0; i < rules.count; i++) {
		size_t index = strtoul(rules.items[i], NULL, 10);

		if (index < keeper->spec->files.count)
			keeper->rule_acted_ms[index] = member->acted_ms;
	}
}

void commit_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;
	const struct buffer *record = &rollout->child.output;
	bool same = record_get_number(record, "same") != 0;
	enum action action = same && !rollout->request.push ? ACTION_NONE : rollout->verdict;

	rollout->tidy_at_ms = 0;
	if (child_code(&rollout->child) != 0) {
		rollout_conclude_for_now(base, WATCH_WAITING,
					 record_get(record, "reason") != NULL
						 ? record_get(record, "reason")
						 : rollout_child_said(base, "storing the files"));
		return;
	}
	warn_once(member, record);
	if (action != ACTION_NONE && rollout->in_use)
		stamp_rate_limits(member, &rollout->staged);
	rollout_adopt(set, base, rollout->last);
	/* Pushing the same files again is worth a reload, but not a restart. */
	rollout->spare_restarts = same && rollout->owed == ACTION_NONE && action == ACTION_USUAL;
	rollout->first_look = !member->judged;
	rollout->no_way_back = rollout->stalemate && rollout->request.force;
	rollout->owed = MAX(rollout->owed, action);
	rollout->debtor = member;
	rollout->attempts = 0;
	watch_report(member, WATCH_APPLYING, NULL);
	act_begin(set, base);
}
