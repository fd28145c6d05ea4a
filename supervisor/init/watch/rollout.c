/* A rollout's turns: which step comes next, the boot on a stored generation, and tidying up. */
#include "init/watch/rollout.h"

#include <stdlib.h>
#include <string.h>

#include "init/watch/action.h"
#include "init/watch/generation.h"
#include "init/watch/rollout_steps.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/protocol/check.h"

enum { FIRST_RETRY_MS = 100, LONGEST_RETRY_MS = 3000, BOOT_CALM_MS = 5000 };

static void describe_environment(const struct watches *set, const struct watch *base,
				 enum rollout_step step, struct list *settings)
{
	const struct rollout *rollout = &base->rollout;
	bool checking = step == STEP_CHECK;
	unsigned former = checking ? rollout->current : rollout->previous;
	AUTO_FREE char *candidate =
		watch_generation(base, checking ? rollout->last : rollout->current);
	AUTO_FREE char *current = watch_generation(base, rollout->in_use ? former : 0);

	generation_environment(candidate, current, base->spec,
			       watch_name(rollout->member != NULL ? rollout->member : base),
			       set->role, settings);
	if (checking && rollout->request.force)
		list_add(settings, ENV_FORCE "=1");
	if (checking && rollout->request.push)
		list_add(settings, ENV_PUSH "=1");
}

void rollout_run_command(const struct watches *set, struct watch *base, enum rollout_step step,
			 const struct list *command)
{
	AUTO_LIST struct list settings = {0};

	describe_environment(set, base, step, &settings);
	base->rollout.step = step;
	child_start(&base->rollout.child, command->items, &settings, base->spec->timeout_ms);
}

const char *rollout_child_said(struct watch *base, const char *what)
{
	struct child *child = &base->rollout.child;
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

void rollout_conclude(struct watch *base, enum watch_state state, const char *reason)
{
	struct rollout *rollout = &base->rollout;
	struct watch *member = rollout->member;

	watch_report(member, state, reason);
	member->judged = true;
	member->answered = MAX(member->answered, rollout->request.serial);
	rollout->request = (struct request){0};
	rollout->member = NULL;
	rollout->step = STEP_IDLE;
}

void rollout_conclude_for_now(struct watch *base, enum watch_state state, const char *reason)
{
	struct watch *member = base->rollout.member;

	watch_retry_at(member, clock_now_ms() + clock_backoff(member->retries++, FIRST_RETRY_MS,
							      LONGEST_RETRY_MS));
	rollout_conclude(base, state, reason);
}

void rollout_adopt(const struct watches *set, struct watch *base, unsigned number)
{
	AUTO_FREE char *generation = watch_generation(base, number);

	base->rollout.previous = base->rollout.current;
	base->rollout.current = number;
	base->rollout.has_files = generation_has_files(generation);
	FOR_EACH_MEMBER(member, set, base)
		generation_digest(generation, watch_name(member), member->live);
}

void rollout_boot(struct watches *set, struct watch *base)
{
	if (base->spec->persist == PERSIST_NEVER)
		return;
	base->rollout.step = STEP_RESTORE;
	worker_restore(set, base);
}

static void restore_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	const struct buffer *record = &rollout->child.output;
	bool has_services;

	rollout->step = STEP_IDLE;
	rollout->last = 2;
	if (record_get(record, "reason") != NULL)
		log_warn("watch %s: %s", watch_name(base), record_get(record, "reason"));
	if (child_code(&rollout->child) != 0 || !record_get_number(record, "latest"))
		return;
	rollout_adopt(set, base, 2);
	rollout->in_use = true;
	rollout->tidy_at_ms = 0;
	FOR_EACH_MEMBER(member, set, base) {
		memcpy(member->applied, member->live, DIGEST_SIZE);
		member->judged = true;
		member->state = WATCH_APPLYING;
	}
	if (rollout->has_files && !base->spec->declarations)
		log_info("watch %s: starting on the stored version %.8s", watch_name(base),
			 base->live);
	/* The check may need to ask the services, so give them time to come up first. */
	rollout->verdicts_seen = action_verdicts(set, base, &has_services);
	if (has_services)
		rollout->calm_until_ms = clock_now_ms() + BOOT_CALM_MS;
	/* With a fallback, the container died before the services had answered on this version.
	 * Stored declarations are owed too: they come into force only if the mount's cannot. */
	rollout->previous = (unsigned)record_get_number(record, "fallback");
	if (rollout->previous == 0 && !base->spec->declarations)
		return;
	rollout->debtor = base;
	rollout->owed = ACTION_USUAL;
	rollout->first_look = rollout->previous == 0;
	memcpy(base->wanted, base->live, DIGEST_SIZE);
	action_resume(set, base);
	if (!base->spec->declarations)
		act_again(set, base);
}

static void remove_old_generations(const struct watches *set, const struct watch *base)
{
	AUTO_FREE char *directory = watch_directory(base);
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		unsigned number = (unsigned)strtoul(names.items[i], NULL, 10);
		AUTO_FREE char *path = path_join(directory, names.items[i]);
		/* A reader may still be on its way into the previous one. */
		bool kept = number == base->rollout.current || number == base->rollout.previous;

		FOR_EACH_MEMBER(member, set, base)
			kept |= number == member->candidate;
		if (!kept)
			tree_remove_unless_locked(path);
	}
}

static void tidy_begin(const struct watches *set, struct watch *base)
{
	AUTO_LIST struct list settings = {0};

	base->rollout.tidy_at_ms = NEVER;
	if (base->spec->finally.count == 0 && base->spec->persist == PERSIST_NEVER)
		return;
	describe_environment(set, base, STEP_TIDY, &settings);
	base->rollout.step = STEP_TIDY;
	worker_tidy(set, base, &settings);
}

static void tidy_ended(struct watches *set, struct watch *base)
{
	struct rollout *rollout = &base->rollout;
	int code = child_code(&rollout->child);

	(void)set;
	rollout->step = STEP_IDLE;
	if (code != 0 && code != VERDICT_HOLD && rollout->tidy_attempts == 0)
		log_warn("watch %s: %s; trying again", watch_name(base),
			 rollout_child_said(base, "finally"));
	else if ((code == 0 || code == VERDICT_HOLD) && rollout->child.output.length > 0)
		log_info("watch %s: %s", watch_name(base), rollout->child.output.data);
	if (code == 0)
		rollout->tidy_attempts = 0;
	else
		rollout->tidy_at_ms =
			clock_now_ms() +
			clock_backoff(rollout->tidy_attempts++, FIRST_RETRY_MS, LONGEST_RETRY_MS);
}

static int64_t member_due(const struct watch *member)
{
	const struct rollout *rollout = &member->base->rollout;
	int64_t due_ms = MIN(pacing_due(&member->pacing), member->retry_at_ms);

	if (member->base != member && rollout->current == 0)
		return NEVER;
	return member->request.push ? due_ms : MAX(due_ms, rollout->calm_until_ms);
}

/* What a check has set up for the action must stand until the action is over. */
static int64_t debt_due(const struct rollout *rollout)
{
	return rollout->owed != ACTION_NONE ? rollout->act_at_ms : rollout->tidy_at_ms;
}

static bool begin_something(struct watches *set, struct watch *base, int64_t now_ms)
{
	struct rollout *rollout = &base->rollout;
	struct watch *next = NULL;

	if (now_ms >= rollout->calm_until_ms)
		rollout->calm_until_ms = 0;
	if (rollout->owed == ACTION_NONE && rollout->tidy_at_ms <= now_ms) {
		tidy_begin(set, base);
		return true;
	}
	FOR_EACH_MEMBER(member, set, base)
		if (member_due(member) <= now_ms &&
		    (next == NULL || member_due(member) < member_due(next)))
			next = member;
	if (next != NULL)
		stage_begin(set, base, next);
	else if (debt_due(rollout) <= now_ms)
		act_again(set, base);
	return rollout->step != STEP_IDLE;
}

/* A service that has just got ready may be what a held change or a retry was waiting for. */
static void notice_services(const struct watches *set, struct watch *base, int64_t now_ms)
{
	struct rollout *rollout = &base->rollout;
	bool any;
	unsigned verdicts = action_verdicts(set, base, &any);

	if (verdicts == rollout->verdicts_seen)
		return;
	rollout->verdicts_seen = verdicts;
	rollout->calm_until_ms = rollout->act_at_ms = 0;
	if (rollout->tidy_at_ms != NEVER)
		rollout->tidy_at_ms = 0;
	FOR_EACH_MEMBER(member, set, base)
		if (member->state == WATCH_HELD) /* behind those that have waited */
			watch_retry_at(member, now_ms);
}

static void rest(const struct watches *set, struct watch *base)
{
	bool judged = true;

	FOR_EACH_MEMBER(member, set, base)
		judged &= member->judged;
	base->rollout.in_use |= judged && base->rollout.current > 0;
	child_free(&base->rollout.child);
	buffer_free(&base->rollout.staged);
	remove_old_generations(set, base);
}

bool rollout_advance(struct watches *set, struct watch *base, int64_t now_ms)
{
	static void (*const ended[])(struct watches *, struct watch *) = {
		[STEP_RESTORE] = restore_ended, [STEP_STAGE] = stage_ended,
		[STEP_CHECK] = check_ended,	[STEP_COMMIT] = commit_ended,
		[STEP_ACT] = act_ended,		[STEP_RUN] = command_ended,
		[STEP_VERIFY] = command_ended,	[STEP_SWAP_BACK] = swap_back_ended,
		[STEP_TIDY] = tidy_ended,
	};
	struct rollout *rollout = &base->rollout;

	if (rollout->step == STEP_IDLE) {
		notice_services(set, base, now_ms);
		return begin_something(set, base, now_ms);
	}
	child_enforce(&rollout->child, now_ms);
	if (rollout->step == STEP_ACT ? !act_is_over(set, base, now_ms) : rollout->child.pid != 0)
		return false;
	ended[rollout->step](set, base);
	if (rollout->step == STEP_IDLE)
		rest(set, base);
	return true;
}

int64_t rollout_deadline(const struct watches *set, const struct watch *base)
{
	const struct rollout *rollout = &base->rollout;
	int64_t due_ms = debt_due(rollout);

	if (rollout->step != STEP_IDLE)
		return rollout->step == STEP_ACT ? rollout->act_at_ms : NEVER;
	FOR_EACH_MEMBER(member, set, base)
		due_ms = MIN(due_ms, member_due(member));
	return due_ms;
}
