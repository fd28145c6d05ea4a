/* Carries out what a base watch's rollout decides. */
#include "init/watch/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/watch/action.h"
#include "init/watch/outcome.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/protocol/check.h"
#include "lib/stage/generation.h"

enum { SLOW_STAGE_MS = 2000 }; /* after this, a reading gives way to an edit of another layer */

/* What the command printed, or else how it ended. It lasts until the next worker starts. */
static const char *describe_output(struct watch *base, const char *what)
{
	struct child *child = &base->worker.child;
	AUTO_FREE char *generation = watch_generation(base, base->rollout.last);
	int code = child_code(child);

	if (generation != NULL)
		generation_tidy_output(generation, &child->output);
	if (code == CHILD_TIMED_OUT)
		buffer_line(&child->output, "%s took longer than %jd ms", what,
			    (intmax_t)base->spec->timeout_ms);
	else if (code == CHILD_KILLED)
		buffer_line(&child->output, "%s was killed", what);
	else if (child->output.length == 0)
		buffer_line(&child->output, "%s exited with code %d", what, code);
	return child->output.data;
}

static void stage(struct watches *set, struct watch *base)
{
	struct watch *member = base->member;

	base->serving = member->request;
	inotify_open(&set->inotify);
	worker_stage(set, base);
	debounce_begin(&member->debounce);
	member->request.push = member->request.force = false;
	member->touched = member->recheck = false;
	member->retry_at_ms = NEVER;
}

static void start_step(struct watches *set, struct watch *base, enum rollout_command command,
		       const char *reason)
{
	if (command == DO_RESTORE) {
		worker_restore(set, base);
	} else if (command == DO_STAGE) {
		stage(set, base);
	} else if (command == DO_COMMIT) {
		string_replace(&base->member->note, reason);
		worker_commit(set, base, base->rollout.last);
	} else if (command == DO_ROLL_BACK) {
		if (watch_wants_live_files(base->member)) {
			bool held = action_refused_for_now(set, base);

			base->member->refused = !held;
			base->member->candidate = base->rollout.current;
			watch_report(base->member, held ? WATCH_HELD : WATCH_REJECTED, reason);
			if (held)
				watch_retry_at(base->member, 0);
		}
		worker_commit(set, base, base->rollout.previous);
	} else if (command == DO_ASK || command == DO_DECLARE) {
		list_free(&base->asked);
		action_begin(set, base);
	} else if (command == DO_RESUME) {
		action_resume(set, base);
	} else if (command == DO_ASK_AGAIN) {
		action_repeat(set, base);
	} else if (command != DO_AWAIT) {
		worker_run_command(set, base);
	}
}

/* Notes what the generation that has just gone live holds. */
static void note_swap(const struct watches *set, struct watch *base, bool restored)
{
	AUTO_FREE char *generation = watch_generation(base, base->rollout.current);

	base->has_files = generation_has_files(generation);
	FOR_EACH_MEMBER(member, set, base) {
		generation_digest(generation, watch_name(member), member->live);
		if (restored) {
			memcpy(member->applied, member->live, DIGEST_SIZE);
			member->judged = true;
			member->state = WATCH_APPLYING;
		}
	}
	if (restored && base->has_files && !base->spec->declarations)
		log_info("watch %s: starting on the stored version %.8s", watch_name(base),
			 base->live);
	if (restored && base->rollout.live != LIVE_CONFIRMED)
		memcpy(base->wanted, base->live, DIGEST_SIZE);
}

static void remove_old_generations(const struct watches *set, const struct watch *base)
{
	AUTO_FREE char *directory = watch_directory(base);
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		unsigned number = (unsigned)strtoul(names.items[i], NULL, 10);
		AUTO_FREE char *path = path_join(directory, names.items[i]);
		/* A reader may have followed the link to the previous one just before the swap. */
		bool kept = number == base->rollout.current || number == base->rollout.previous;

		FOR_EACH_MEMBER(member, set, base)
			kept |= number == member->candidate;
		if (!kept)
			tree_remove_unless_locked(path);
	}
}

static void become_idle(const struct watches *set, struct watch *base)
{
	bool judged = true;

	FOR_EACH_MEMBER(member, set, base)
		judged &= member->judged;
	base->rollout.in_use |= judged && base->rollout.current > 0;
	base->serving = (struct request){0};
	child_free(&base->worker.child);
	buffer_free(&base->staged);
	remove_old_generations(set, base);
}

/* Gives the rollout an event and does what it decides. The caller fills in the facts that only
 * the finished step knows. `reason` explains the event, or is the check's note on a success. */
static void dispatch(struct watches *set, struct watch *base, enum rollout_event event,
		     struct rollout_input *facts, const char *reason)
{
	const struct rollout before = base->rollout;
	enum rollout_command command;

	facts->event = event;
	facts->now_ms = clock_now_ms();
	facts->spec = base->spec;
	facts->request = base->serving;
	facts->allowed_ms = record_get_number(&base->staged, "due");
	facts->turned_off = !base->spec->enabled || !base->member->spec->enabled;
	facts->first_files = !base->member->judged;
	facts->refused = base->member->refused;
	facts->asked = base->asked.count > 0;
	command = rollout_decide(&base->rollout, facts);
	if (base->rollout.current != before.current)
		note_swap(set, base, before.state == ROLLOUT_RESTORING);
	if (base->rollout.state != ROLLOUT_IDLE) {
		start_step(set, base, command, reason);
	} else if (before.state != ROLLOUT_IDLE) {
		outcome_give(set, base, command, reason);
		become_idle(set, base);
	}
}

void pipeline_send(struct watches *set, struct watch *base, enum rollout_event event,
		   const char *reason)
{
	dispatch(set, base, event, &(struct rollout_input){.verdict = ACTION_USUAL}, reason);
}

static void warn_once(struct watch *member, const struct buffer *record)
{
	AUTO_LIST struct list warnings = {0};

	record_get_list(record, "warning", &warnings);
	FOR_EACH(const char, warning, &warnings) {
		if (list_has(&member->warned, warning))
			continue;
		log_warn("watch %s: %s", watch_name(member), warning);
		list_add(&member->warned, warning);
	}
}

static void restore_ended(struct watches *set, struct watch *base, int code)
{
	const struct buffer *record = &base->worker.child.output;
	struct rollout_input facts = {.has_fallback = record_get_number(record, "fallback") != 0};
	bool restored = code == 0 && record_get_number(record, "latest") != 0;

	if (record_get(record, "reason") != NULL)
		log_warn("watch %s: %s", watch_name(base), record_get(record, "reason"));
	base->news_seen = action_count_news(set, base, &facts.has_services);
	dispatch(set, base, restored ? ON_SUCCESS : ON_FAILURE, &facts, NULL);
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
	if (!watch_wants_live_files(member))
		watch_report(member, WATCH_APPLYING, NULL);
}

static void stage_ended(struct watches *set, struct watch *base, int code)
{
	static const enum rollout_event events[] = {
		[STAGE_DONE] = ON_SUCCESS, [STAGE_SAME] = ON_UNCHANGED,
		[STAGE_WAIT] = ON_FAILURE, [STAGE_EMPTY] = ON_NO_FILES,
		[STAGE_BAD] = ON_REFUSAL,  [STAGE_IMPOSSIBLE] = ON_REFUSAL,
	};
	struct watch *member = base->member;
	const struct buffer *record = &base->staged;

	if (code == CHILD_TIMED_OUT)
		worker_note_hang(base);
	if (code < 0) {
		pipeline_send(set, base, ON_FAILURE,
			      code == CHILD_TIMED_OUT
				      ? "reading the files timed out; is a mount hung?"
				      : describe_output(base, "reading the files"));
		return;
	}
	buffer_append(&base->staged, base->worker.child.output.data,
		      base->worker.child.output.length);
	inotify_adopt(set, member, record);
	watch_schedule_rescan(member, clock_now_ms());
	warn_once(member, record);
	if (code == STAGE_UNSTEADY || (member->touched && record_get_number(record, "plain"))) {
		pipeline_send(set, base, ON_UNSTEADY, NULL);
		return;
	}
	note_wanted(member, record_get(record, "digest"));
	if (code == STAGE_DONE || (code == STAGE_BAD && member->wanted[0] != '\0'))
		member->candidate = base->rollout.last;
	member->impossible = code == STAGE_IMPOSSIBLE;
	pipeline_send(set, base, events[MIN(code, STAGE_IMPOSSIBLE)], record_get(record, "reason"));
}

static void check_ended(struct watches *set, struct watch *base, int code)
{
	AUTO_FREE char *candidate = watch_generation(base, base->rollout.last);
	AUTO_BUFFER struct buffer shortage = {0};
	struct rollout_input facts = {.verdict = code == VERDICT_RESTART     ? ACTION_RESTART
						 : code == VERDICT_NO_ACTION ? ACTION_NONE
									     : ACTION_USUAL};
	enum rollout_event event = verdict_accepts(code)  ? ON_SUCCESS
				   : code == VERDICT_HOLD ? ON_HOLD
							  : ON_REFUSAL;
	bool forced = event == ON_HOLD && base->serving.force && base->rollout.in_use;
	bool silent = (event == ON_SUCCESS || forced) && base->worker.child.output.length == 0;

	/* If the disk filled up meanwhile, the verdict may be due to that and not to the files. */
	if (generation_check_space(candidate, &shortage) < 0)
		pipeline_send(set, base, ON_FAILURE, shortage.data);
	else
		dispatch(set, base, event, &facts,
			 silent ? NULL : describe_output(base, "the check"));
}

static void start_rate_limits(struct watch *member, const struct buffer *staged)
{
	struct watch *owner = watch_rule_owner(member);
	AUTO_LIST struct list rules = {0};

	member->acted_ms = clock_now_ms();
	record_get_list(staged, "rule", &rules);
	for (size_t i = 0; i < rules.count; i++) {
		size_t index = strtoul(rules.items[i], NULL, 10);

		if (index < owner->spec->files.count)
			owner->rule_acted_ms[index] = member->acted_ms;
	}
}

static void commit_ended(struct watches *set, struct watch *base, int code)
{
	const struct buffer *record = &base->worker.child.output;
	struct rollout_input facts = {.same_files = record_get_number(record, "same") != 0};
	const char *reason = record_get(record, "reason");

	if (code != 0 && reason == NULL)
		reason = describe_output(base, "storing the files");
	if (base->rollout.state == ROLLOUT_ROLLING_BACK) {
		if (code != 0)
			log_error("watch %s: cannot roll back; trying the new files again",
				  watch_name(base));
		else
			string_replace(&base->member->note, NULL);
	} else if (code == 0) {
		warn_once(base->member, record);
		if (base->rollout.in_use && base->rollout.verdict != ACTION_NONE &&
		    (!facts.same_files || base->serving.push))
			start_rate_limits(base->member, &base->staged);
		base->swapped = base->member;
		watch_report(base->member, WATCH_APPLYING, NULL);
	}
	dispatch(set, base, code == 0 ? ON_SUCCESS : ON_FAILURE, &facts, reason);
}

static void worker_ended(struct watches *set, struct watch *base)
{
	enum rollout_state state = base->rollout.state;
	const struct buffer *output = &base->worker.child.output;
	int code = child_code(&base->worker.child);
	enum rollout_event event = code == 0		  ? ON_SUCCESS
				   : code == EXIT_REFUSED ? ON_REFUSAL
							  : ON_FAILURE;

	if (state == ROLLOUT_RESTORING) {
		restore_ended(set, base, code);
	} else if (state == ROLLOUT_STAGING) {
		stage_ended(set, base, code);
	} else if (state == ROLLOUT_CHECKING) {
		check_ended(set, base, code);
	} else if (state == ROLLOUT_COMMITTING || state == ROLLOUT_ROLLING_BACK) {
		commit_ended(set, base, code);
	} else if (state == ROLLOUT_FINISHING) {
		if (code != 0 && code != VERDICT_HOLD && base->rollout.finish_attempts == 0)
			log_warn("watch %s: %s; trying again", watch_name(base),
				 describe_output(base, "finally"));
		else if ((code == 0 || code == VERDICT_HOLD) && output->length > 0)
			log_info("watch %s: %s", watch_name(base), output->data);
		pipeline_send(set, base, event, NULL);
	} else {
		pipeline_send(set, base, event,
			      describe_output(base, state == ROLLOUT_RUNNING ? "run" : "verify"));
	}
}

static int64_t member_due(const struct watch *member, int64_t grace_end_ms)
{
	int64_t due_ms = MIN(debounce_due(&member->debounce), member->retry_at_ms);

	if (member->base != member && member->base->rollout.current == 0)
		return NEVER;
	return member->request.push ? due_ms : MAX(due_ms, grace_end_ms);
}

static bool has_newer_change(const struct watches *set, const struct watch *base,
			     const struct watch *except)
{
	FOR_EACH_MEMBER(member, set, base)
		if (member != except && (member->debounce.dirty || member->request.push))
			return true;
	return false;
}

/* When to give up reading a mount that may be hung, because another one has an edit waiting. */
static int64_t stage_deadline(const struct watches *set, const struct watch *base)
{
	return base->rollout.state == ROLLOUT_STAGING && base->rollout.in_use &&
			       has_newer_change(set, base, base->member)
		       ? base->worker.started_ms + SLOW_STAGE_MS
		       : NEVER;
}

static bool advance_idle(struct watches *set, struct watch *base, int64_t now_ms)
{
	struct watch *next = NULL;
	unsigned news = action_count_news(set, base, &(bool){false});

	/* A held change or a retry may have been waiting for a service that is now ready. */
	if (news != base->news_seen) {
		base->news_seen = news;
		pipeline_send(set, base, ON_SERVICE_NEWS, NULL);
		/* In a stalemate each try makes such news itself, so the back-off must stand. */
		FOR_EACH_MEMBER(member, set, base)
			if (member->state == WATCH_HELD && base->rollout.live != LIVE_STALEMATE)
				watch_retry_at(member, now_ms);
	}
	FOR_EACH_MEMBER(member, set, base)
		if (member_due(member, base->rollout.grace_end_ms) <= now_ms &&
		    (next == NULL || member_due(member, 0) < member_due(next, 0)))
			next = member;
	base->member = next != NULL ? next : base->swapped;
	pipeline_send(set, base, next != NULL ? ON_CHANGE : ON_TICK, NULL);
	return base->rollout.state != ROLLOUT_IDLE;
}

bool pipeline_advance(struct watches *set, struct watch *base, int64_t now_ms)
{
	static const enum rollout_event events[] = {
		[ANSWER_YES] = ON_SUCCESS,
		[ANSWER_PENDING] = ON_TIMEOUT,
		[ANSWER_REFUSED] = ON_REFUSAL,
		[ANSWER_FAILED] = ON_FAILURE,
	};
	const struct rollout *rollout = &base->rollout;

	if (rollout->state == ROLLOUT_IDLE)
		return advance_idle(set, base, now_ms);
	if (rollout->state == ROLLOUT_AWAITING) {
		const char *reason;
		enum answer answer = action_answer(set, base, &reason);

		/* A newer change waits neither for a oneshot nor for a service that has been slow.
		 */
		if (answer == ANSWER_PENDING && now_ms < rollout->action_due_ms &&
		    ((rollout->action_attempts == 0 && !base->spec->declarations) ||
		     !has_newer_change(set, base, NULL)))
			return false;
		pipeline_send(set, base, events[answer], reason);
		return true;
	}
	if (rollout->state == ROLLOUT_DECLARING ||
	    worker_runs(&base->worker, stage_deadline(set, base), now_ms))
		return false;
	worker_ended(set, base);
	return true;
}

int64_t pipeline_deadline(const struct watches *set, const struct watch *base)
{
	int64_t due_ms = MIN(rollout_deadline(&base->rollout), stage_deadline(set, base));

	FOR_EACH_MEMBER(member, set, base)
		if (base->rollout.state == ROLLOUT_IDLE)
			due_ms = MIN(due_ms, member_due(member, base->rollout.grace_end_ms));
	return due_ms;
}

/* From the commit on, the layer's files may be live, so the base sees the change through. */
void pipeline_forget(struct watches *set, const struct watch *layer)
{
	struct watch *base = layer->base;

	if (base->swapped == layer)
		base->swapped = base;
	if (base->member != layer)
		return;
	base->member = base;
	base->serving.serial = 0;
	if (base->rollout.state == ROLLOUT_STAGING || base->rollout.state == ROLLOUT_CHECKING)
		pipeline_send(set, base, ON_CANCEL, NULL);
	watch_retry_at(base, 0);
}
