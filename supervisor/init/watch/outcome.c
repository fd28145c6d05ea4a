/* Turns the outcome of a change into its watch's status, and schedules the next try. */
#include "init/watch/outcome.h"

#include <string.h>

#include "init/watch/history.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

enum {
	FIRST_RETRY_MS = 100,
	LONGEST_RETRY_MS = 3000,
	FIRST_FLAP_MS = 200, /* between tries of new files that the services have refused */
	LONGEST_FLAP_MS = 30000,
	UNSTEADY_RETRY_MS = 20,
	UNSTEADY_RETRIES = 50, /* before the status says that the files keep changing */
};

/* Gives the change its outcome, which also answers the request that it came with. */
static void conclude(struct watch *base, enum watch_state state, const char *reason)
{
	watch_report(base->member, state, reason);
	base->member->judged = true;
	base->member->answered = MAX(base->member->answered, base->serving.serial);
}

static void conclude_and_retry(struct watch *base, enum watch_state state, const char *reason)
{
	watch_retry_at(base->member,
		       clock_now_ms() + clock_backoff(base->member->retries++, FIRST_RETRY_MS,
						      LONGEST_RETRY_MS));
	conclude(base, state, reason);
}

/* Drops this reading of the files, and keeps the request for the next one. */
static void read_again(struct watch *base)
{
	struct watch *member = base->member;

	if (member->retries > UNSTEADY_RETRIES) {
		conclude_and_retry(base, WATCH_WAITING, "the files keep changing");
		return;
	}
	member->retries += !member->touched;
	member->request.push |= base->serving.push;
	member->request.force |= base->serving.force;
	watch_retry_at(member, member->touched ? NEVER : clock_now_ms() + UNSTEADY_RETRY_MS);
}

/* The mount has the live files, or files that already have their outcome. */
static void keep(struct watch *base)
{
	struct watch *member = base->member;
	bool pending = base->rollout.live != LIVE_CONFIRMED && base->swapped == member;

	if (!watch_wants_live_files(member) || (pending && member->state == WATCH_APPLYING)) {
		conclude(base, member->state, member->reason);
		return;
	}
	if (member->reason != NULL && member->judged && !pending)
		log_info("watch %s: the mounted files match the live ones again",
			 watch_name(member));
	member->candidate = 0;
	if (!pending)
		memcpy(member->applied, member->live, DIGEST_SIZE);
	conclude(base, pending ? WATCH_APPLYING : WATCH_APPLIED, NULL);
}

static void confirm(const struct watches *set, struct watch *base, bool rolled_back)
{
	const struct rollout *rollout = &base->rollout;
	struct watch *changed = base->member;
	const char *how = rollout->action == ACTION_NONE      ? " with no action needed"
			  : rollout->action == ACTION_RESTART ? " by restart"
							      : "";

	FOR_EACH_MEMBER(member, set, base) {
		memcpy(member->applied, member->live, DIGEST_SIZE);
		/* The check may have dropped this layer, or may now accept one that it rejected. */
		if (member != changed && !rolled_back &&
		    (member->state != WATCH_APPLIED || !watch_wants_live_files(member)))
			watch_retry_at(member, 0);
	}
	if (rolled_back || !watch_wants_live_files(changed)) {
		conclude(base, changed->state, changed->reason);
		return;
	}
	changed->applies++;
	clock_gettime(CLOCK_REALTIME, &changed->applied_at);
	changed->candidate = 0;
	if (!rollout->first_files || base->has_files || changed->note != NULL)
		log_info("watch %s: applied %.8s%s%s%s", watch_name(changed), changed->applied,
			 rollout->first_files ? "" : how, changed->note != NULL ? ": " : "",
			 changed->note != NULL ? changed->note : "");
	conclude(base, WATCH_APPLIED, NULL);
}

static void retry_action(struct watch *base, const char *why, bool with_new_files)
{
	struct watch *member = base->member;
	AUTO_FREE char *reason =
		string_format("%s\nThe action is tried again.",
			      why != NULL ? why : "the services have not answered");

	if (with_new_files) {
		member->refused = false;
		watch_retry_at(member,
			       clock_now_ms() + clock_backoff(member->retries++, FIRST_FLAP_MS,
							      LONGEST_FLAP_MS));
		watch_report(member, WATCH_HELD,
			     "the services answer on neither the new files nor the old");
	}
	if (watch_wants_live_files(member))
		conclude(base, WATCH_APPLYING, reason);
	else
		conclude(base, member->state, member->reason);
}

void outcome_give(const struct watches *set, struct watch *base, enum rollout_command command,
		  const char *reason)
{
	const char *name = watch_name(base->member);
	AUTO_BUFFER struct buffer wait = {0};

	if (command == DO_CONFIRM || command == DO_CONFIRM_ROLLBACK) {
		confirm(set, base, command == DO_CONFIRM_ROLLBACK);
	} else if (command == DO_RETRY_ACTION || command == DO_RETRY_NEW_FILES) {
		retry_action(base, reason, command == DO_RETRY_NEW_FILES);
	} else if (command == DO_KEEP) {
		keep(base);
	} else if (command == DO_READ_AGAIN) {
		read_again(base);
	} else if (command == DO_HOLD || command == DO_WAIT) {
		conclude_and_retry(base, command == DO_HOLD ? WATCH_HELD : WATCH_WAITING, reason);
	} else if (command == DO_REJECT || command == DO_WAIT_FOR_FILES) {
		conclude(base, command == DO_REJECT ? WATCH_REJECTED : WATCH_WAITING, reason);
	} else if (command == DO_WAIT_FOR_APPLY) {
		buffer_printf(&wait,
			      "the watch is turned off; to take the change: slurm-init apply %s",
			      name);
	} else if (command == DO_WAIT_FOR_INTERVAL) {
		buffer_printf(&wait,
			      "%s is rate-limited and goes live when its interval is over; to take "
			      "it now: slurm-init apply %s",
			      record_get(&base->staged, "limited"), name);
		watch_retry_at(base->member, record_get_number(&base->staged, "due"));
	}
	if (wait.length > 0) {
		conclude(base, WATCH_WAITING, wait.data);
		base->member->deferred = true;
	}
	if (command != DO_NOTHING && command != DO_READ_AGAIN)
		history_report(set, base,
			       command == DO_CONFIRM ? base->rollout.previous
						     : base->rollout.current);
}
