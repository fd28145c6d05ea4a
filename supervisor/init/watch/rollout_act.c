/* A rollout from the swap on: act, verify, and retry or swap back. */
#include <string.h>

#include "init/watch/action.h"
#include "init/watch/generation.h"
#include "init/watch/rollout_steps.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/protocol/check.h"

enum { FIRST_RETRY_MS = 200, LONGEST_RETRY_MS = 30000, LONGEST_SEESAW_MS = 5000 };

static void log_applied(const struct watch *base, const struct watch *member)
{
	static const char *const how[] = {
		[ACTION_NONE] = " with no action needed",
		[ACTION_USUAL] = "",
		[ACTION_RESTART] = " by restart",
	};
	const struct rollout *rollout = &base->rollout;

	if (rollout->first_look && !rollout->has_files && member->note == NULL)
		return;
	log_info("watch %s: applied %.8s%s%s%s", watch_name(member), member->applied,
		 rollout->first_look ? "" : how[rollout->owed], member->note != NULL ? ": " : "",
		 member->note != NULL ? member->note : "");
}

static void confirm(const struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	struct watch *changed = rollout->member;

	FOR_EACH_MEMBER(member, set, base) {
		memcpy(member->applied, member->live, DIGEST_SIZE);
		/* The check may have dropped this layer, or this may be what the layer lacked. */
		if (member != changed && !rollout->going_back &&
		    (member->state != WATCH_APPLIED || strcmp(member->wanted, member->live) != 0))
			watch_retry_at(member, 0);
	}
	if (!rollout->going_back && strcmp(changed->wanted, changed->live) == 0) {
		changed->applies++;
		clock_gettime(CLOCK_REALTIME, &changed->applied_at);
		changed->candidate = 0;
		log_applied(base, changed);
		rollout_conclude(base, WATCH_APPLIED, NULL);
	} else {
		rollout_conclude(base, changed->state, changed->reason);
	}
	rollout->owed = ACTION_NONE;
	rollout->going_back = rollout->stalemate = false;
}

/* Never a swap back: a job may already run on the new files. */
static void try_later(struct watch *base, const char *why)
{
	struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;
	AUTO_FREE char *reason =
		string_format("%s\nThe action is tried again.",
			      why != NULL ? why : "the services have not answered");

	rollout->act_at_ms = clock_now_ms() +
			     clock_backoff(rollout->attempts++, FIRST_RETRY_MS, LONGEST_RETRY_MS);
	/* The old files do no better, so the new ones deserve another chance. */
	if (rollout->going_back && member->refused) {
		member->refused = false;
		rollout->stalemate = true;
		watch_retry_at(member,
			       clock_now_ms() + clock_backoff(member->retries++, FIRST_RETRY_MS,
							      LONGEST_SEESAW_MS));
		watch_report(member, WATCH_HELD,
			     "the services answer on neither the new files nor the old");
	}
	if (strcmp(member->wanted, member->live) == 0)
		rollout_conclude(base, WATCH_APPLYING, reason);
	else
		rollout_conclude(base, member->state, member->reason);
}

static void refuse(const struct watches *set, struct watch *base, const char *why)
{
	struct rollout *rollout = &base->rollout;

	if (rollout->going_back || rollout->no_way_back || rollout->previous == 0) {
		try_later(base, why);
		return;
	}
	if (strcmp(rollout->member->wanted, rollout->member->live) == 0) {
		rollout->member->refused = true;
		rollout->member->candidate = rollout->current;
		watch_report(rollout->member, WATCH_REJECTED, why);
	}
	rollout->going_back = true;
	rollout->step = STEP_SWAP_BACK;
	worker_commit(set, base, rollout->previous);
}

void swap_back_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;

	if (child_code(&rollout->child) != 0) {
		log_error("watch %s: cannot swap back; trying the new files again",
			  watch_name(base));
		rollout->going_back = false;
		try_later(base, record_get(&rollout->child.output, "reason"));
		return;
	}
	rollout_adopt(set, base, rollout->previous);
	rollout->previous = 0;
	rollout->spare_restarts = false;
	string_replace(&rollout->member->note, NULL);
	act_begin(set, base);
}

static void await_answers(struct watch *base)
{
	base->rollout.step = STEP_ACT;
	base->rollout.act_at_ms = clock_deadline(clock_now_ms(), base->spec->timeout_ms);
}

void act_begin(struct watches *set, struct watch *base)
{
	AUTO_FREE char *generation = watch_generation(base, base->rollout.current);
	AUTO_FREE char *files = generation_files(generation);
	AUTO_BUFFER struct buffer error = {0};

	list_free(&base->rollout.asked);
	if (base->rollout.owed == ACTION_NONE) {
		confirm(set, base);
	} else if (base->spec->declarations &&
		   set->declare(set->context, files, &base->rollout.asked, &error) < 0) {
		refuse(set, base, error.data);
	} else {
		if (!base->spec->declarations)
			action_begin(set, base);
		await_answers(base);
	}
}

void act_again(struct watches *set, struct watch *base)
{
	base->rollout.member = base->rollout.debtor;
	if (base->spec->declarations && base->rollout.asked.count == 0) {
		act_begin(set, base);
		return;
	}
	action_repeat(set, base);
	await_answers(base);
}

/* A newer change need not wait long behind a service that is slow to answer. */
bool act_is_over(const struct watches *set, const struct watch *base, int64_t now_ms)
{
	const char *reason;
	bool superseded = false;

	FOR_EACH_MEMBER(member, set, base)
		superseded |= base->rollout.attempts > 0 &&
			      (member->pacing.dirty || member->request.push);
	return action_answer(set, base, &reason) != ANSWER_PENDING ||
	       now_ms >= base->rollout.act_at_ms || superseded;
}

/* The services have the files, by their own word or by that of `verify`. */
static void go_on(const struct watches *set, struct watch *base, bool verified)
{
	struct rollout *rollout = &base->rollout;
	/* The declaration may have changed meanwhile. */
	bool runs = rollout->run_owed && base->spec->run.count > 0;

	rollout->run_owed = false;
	if (runs)
		rollout_run_command(set, base, STEP_RUN, &base->spec->run);
	else if (!verified && base->spec->verify.count > 0 && !rollout->first_look &&
		 !rollout->going_back)
		rollout_run_command(set, base, STEP_VERIFY, &base->spec->verify);
	else
		confirm(set, base);
}

void act_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	const char *reason;
	enum answer answer = action_answer(set, base, &reason);

	rollout->run_owed = !rollout->first_look;
	if (answer == ANSWER_REFUSED)
		refuse(set, base, reason);
	/* Silence is no refusal, but `verify` may know that it means one. */
	else if (answer == ANSWER_PENDING && base->spec->verify.count > 0 && !rollout->going_back)
		rollout_run_command(set, base, STEP_VERIFY, &base->spec->verify);
	else if (answer != ANSWER_YES)
		try_later(base, reason);
	else
		go_on(set, base, false);
}

void command_ended(struct watches *set, struct watch *base)
{
	bool verifying = base->rollout.step == STEP_VERIFY;
	int code = child_code(&base->rollout.child);
	const char *said = rollout_child_said(base, verifying ? "verify" : "run");

	if (code == EXIT_REFUSED)
		refuse(set, base, said);
	else if (code != 0)
		try_later(base, said);
	else
		go_on(set, base, verifying);
}
