/* The state machine that takes a change from a mount to its services. */
#include "init/watch/rollout.h"

#include "lib/base/clock.h"

enum {
	BOOT_GRACE_MS = 5000,
	FIRST_ACTION_RETRY_MS = 200,
	LONGEST_ACTION_RETRY_MS = 30000,
	FIRST_FINISH_RETRY_MS = 100,
	LONGEST_FINISH_RETRY_MS = 3000,
};

static bool is_rolled_back(const struct rollout *rollout)
{
	return rollout->live == LIVE_ROLLED_BACK || rollout->live == LIVE_STALEMATE;
}

static enum rollout_command ask(const struct rollout_input *in)
{
	return in->spec->declarations ? DO_DECLARE : DO_ASK;
}

static enum rollout_command confirm(struct rollout *rollout)
{
	bool rolled_back = is_rolled_back(rollout);

	rollout->live = LIVE_CONFIRMED;
	return rolled_back ? DO_CONFIRM_ROLLBACK : DO_CONFIRM;
}

/* A failure never rolls back, because a job may already run on the new files. */
static enum rollout_command retry(struct rollout *rollout, const struct rollout_input *in)
{
	rollout->action_due_ms =
		in->now_ms + clock_backoff(rollout->action_attempts++, FIRST_ACTION_RETRY_MS,
					   LONGEST_ACTION_RETRY_MS);
	if (!is_rolled_back(rollout) || !in->refused)
		return DO_RETRY_ACTION;
	/* The old files do no better, so the new ones get another chance. */
	rollout->live = LIVE_STALEMATE;
	return DO_RETRY_NEW_FILES;
}

static enum rollout_command when_idle(struct rollout *rollout, const struct rollout_input *in)
{
	bool stores = in->spec->persist != PERSIST_NEVER;

	if (in->event == ON_BOOT)
		return stores ? DO_RESTORE : DO_NOTHING;
	if (in->event == ON_SERVICE_NEWS) {
		rollout->grace_end_ms = rollout->action_due_ms = 0;
		rollout->finish_due_ms = rollout->finish_due_ms == NEVER ? NEVER : 0;
		return DO_NOTHING;
	}
	if (in->now_ms >= rollout->grace_end_ms)
		rollout->grace_end_ms = 0;
	/* `finally` undoes what the check has set up, so it waits until no action is pending. */
	if (rollout->live == LIVE_CONFIRMED && in->now_ms >= rollout->finish_due_ms) {
		rollout->finish_due_ms = NEVER;
		if (stores || in->spec->finally.count > 0)
			return DO_FINISH;
	}
	if (in->event == ON_CHANGE) {
		rollout->last++;
		return DO_STAGE;
	}
	if (rollout->live == LIVE_CONFIRMED || in->now_ms < rollout->action_due_ms)
		return DO_NOTHING;
	return in->spec->declarations && !in->asked ? DO_DECLARE : DO_ASK_AGAIN;
}

static enum rollout_command after_restore(struct rollout *rollout, const struct rollout_input *in)
{
	rollout->last = RESTORED_LATEST;
	if (in->event != ON_SUCCESS)
		return DO_NOTHING;
	rollout->current = RESTORED_LATEST;
	rollout->previous = in->has_fallback ? RESTORED_FALLBACK : 0;
	rollout->in_use = true;
	rollout->finish_due_ms = 0;
	/* The check may need to ask the services, so give them time to come up first. */
	if (in->has_services)
		rollout->grace_end_ms = in->now_ms + BOOT_GRACE_MS;
	/* A fallback means that the container died before the services had answered. */
	if (!in->has_fallback && !in->spec->declarations)
		return DO_NOTHING;
	rollout->live = LIVE_NEW;
	rollout->action = ACTION_USUAL;
	rollout->first_files = !in->has_fallback;
	/* Stored declarations wait until the mounted ones have had their turn. */
	return in->spec->declarations ? DO_NOTHING : DO_RESUME;
}

/* A change that needs no action costs nothing, so no rate limit holds it back. */
static enum rollout_command commit(struct rollout *rollout, const struct rollout_input *in)
{
	bool may_wait = rollout->in_use && !in->request.push;

	if (may_wait && in->turned_off)
		return DO_WAIT_FOR_APPLY;
	if (may_wait && in->verdict != ACTION_NONE && in->now_ms < in->allowed_ms)
		return DO_WAIT_FOR_INTERVAL;
	rollout->verdict = in->verdict;
	return DO_COMMIT;
}

/* The steps before a commit. A step that ends the change leaves the live files as they are. */
static enum rollout_command after_review(struct rollout *rollout, const struct rollout_input *in)
{
	static const enum rollout_command outcomes[] = {
		[ON_FAILURE] = DO_WAIT,	       [ON_REFUSAL] = DO_REJECT,
		[ON_HOLD] = DO_HOLD,	       [ON_UNCHANGED] = DO_KEEP,
		[ON_UNSTEADY] = DO_READ_AGAIN, [ON_NO_FILES] = DO_WAIT_FOR_FILES,
		[ON_CANCEL] = DO_NOTHING,
	};

	if (rollout->state == ROLLOUT_CHECKING)
		rollout->finish_due_ms = 0;
	else if (in->event == ON_SUCCESS && in->spec->check.count > 0)
		return DO_CHECK;
	if (in->event == ON_SUCCESS ||
	    (in->event == ON_HOLD && in->request.force && rollout->in_use))
		return commit(rollout, in);
	return in->event == ON_HOLD && rollout->current == 0 ? DO_WAIT : outcomes[in->event];
}

/* Declarations whose oneshots are still running may yet turn out to be bad. */
unsigned rollout_fallback(const struct rollout *rollout, const struct watch_spec *spec)
{
	return spec->declarations && rollout->live == LIVE_NEW && rollout->previous != 0
		       ? rollout->previous
		       : rollout->current;
}

static enum rollout_command after_commit(struct rollout *rollout, const struct rollout_input *in)
{
	enum action action = in->same_files && !in->request.push ? ACTION_NONE : rollout->verdict;

	rollout->finish_due_ms = 0;
	if (in->event != ON_SUCCESS)
		return DO_WAIT;
	rollout->previous = rollout_fallback(rollout, in->spec);
	if (rollout->live != LIVE_CONFIRMED)
		action = MAX(MAX(action, rollout->action), ACTION_USUAL);
	/* Pushing the same files again is worth a reload, but not a restart. */
	else if (in->same_files && action == ACTION_USUAL)
		action = ACTION_SIGNAL_ONLY;
	if (rollout->live == LIVE_STALEMATE || rollout->live == LIVE_RETRIED ||
	    rollout->live == LIVE_FORCED)
		rollout->live = in->request.force ? LIVE_FORCED : LIVE_RETRIED;
	else
		rollout->live = LIVE_NEW;
	rollout->current = rollout->last;
	rollout->first_files = in->first_files;
	rollout->action = action;
	rollout->action_attempts = 0;
	return action == ACTION_NONE ? confirm(rollout) : ask(in);
}

/* The steps from the swap to the confirmation: ask the services, `run`, and `verify`. */
static enum rollout_command after_action(struct rollout *rollout, const struct rollout_input *in)
{
	enum rollout_state state = rollout->state;
	bool verifies = in->spec->verify.count > 0 && !is_rolled_back(rollout);

	if (in->event == ON_REFUSAL && rollout->previous != 0 && rollout->live != LIVE_FORCED)
		return DO_ROLL_BACK;
	/* A timeout does not roll back. Run `verify`, which can ask for that with exit 65. */
	if (in->event == ON_TIMEOUT && verifies)
		return DO_PROBE;
	if (in->event != ON_SUCCESS)
		return retry(rollout, in);
	if (state == ROLLOUT_DECLARING)
		return DO_AWAIT;
	if (rollout->first_files || state == ROLLOUT_VERIFYING)
		return confirm(rollout);
	if (state != ROLLOUT_RUNNING && in->spec->run.count > 0)
		return DO_RUN;
	return verifies && state != ROLLOUT_PROBING ? DO_VERIFY : confirm(rollout);
}

static enum rollout_command after_rollback(struct rollout *rollout, const struct rollout_input *in)
{
	if (in->event != ON_SUCCESS)
		return retry(rollout, in);
	rollout->live = rollout->live == LIVE_RETRIED ? LIVE_STALEMATE : LIVE_ROLLED_BACK;
	rollout->current = rollout->previous;
	rollout->previous = 0;
	rollout->action = MAX(rollout->action, ACTION_USUAL);
	return ask(in);
}

static enum rollout_command choose(struct rollout *rollout, const struct rollout_input *in)
{
	switch (rollout->state) {
	case ROLLOUT_IDLE:
		return when_idle(rollout, in);
	case ROLLOUT_RESTORING:
		return after_restore(rollout, in);
	case ROLLOUT_STAGING:
	case ROLLOUT_CHECKING:
		return after_review(rollout, in);
	case ROLLOUT_COMMITTING:
		return after_commit(rollout, in);
	case ROLLOUT_DECLARING:
	case ROLLOUT_AWAITING:
	case ROLLOUT_PROBING:
	case ROLLOUT_RUNNING:
	case ROLLOUT_VERIFYING:
		return after_action(rollout, in);
	case ROLLOUT_ROLLING_BACK:
		return after_rollback(rollout, in);
	case ROLLOUT_FINISHING:
		if (in->event == ON_SUCCESS)
			rollout->finish_attempts = 0;
		else
			rollout->finish_due_ms =
				in->now_ms + clock_backoff(rollout->finish_attempts++,
							   FIRST_FINISH_RETRY_MS,
							   LONGEST_FINISH_RETRY_MS);
	}
	return DO_NOTHING;
}

enum rollout_command rollout_decide(struct rollout *rollout, const struct rollout_input *in)
{
	static const enum rollout_state started_by[] = {
		[DO_RESTORE] = ROLLOUT_RESTORING,
		[DO_STAGE] = ROLLOUT_STAGING,
		[DO_CHECK] = ROLLOUT_CHECKING,
		[DO_COMMIT] = ROLLOUT_COMMITTING,
		[DO_DECLARE] = ROLLOUT_DECLARING,
		[DO_AWAIT] = ROLLOUT_AWAITING,
		[DO_ASK] = ROLLOUT_AWAITING,
		[DO_ASK_AGAIN] = ROLLOUT_AWAITING,
		[DO_RESUME] = ROLLOUT_AWAITING,
		[DO_PROBE] = ROLLOUT_PROBING,
		[DO_RUN] = ROLLOUT_RUNNING,
		[DO_VERIFY] = ROLLOUT_VERIFYING,
		[DO_ROLL_BACK] = ROLLOUT_ROLLING_BACK,
		[DO_FINISH] = ROLLOUT_FINISHING,
	};
	enum rollout_command command = choose(rollout, in);

	rollout->state = command < COUNT_OF(started_by) ? started_by[command] : ROLLOUT_IDLE;
	if (rollout->state == ROLLOUT_AWAITING)
		rollout->action_due_ms = clock_deadline(in->now_ms, in->spec->timeout_ms);
	return command;
}

int64_t rollout_deadline(const struct rollout *rollout)
{
	if (rollout->state != ROLLOUT_IDLE && rollout->state != ROLLOUT_AWAITING)
		return NEVER;
	return rollout->live == LIVE_CONFIRMED ? rollout->finish_due_ms : rollout->action_due_ms;
}
