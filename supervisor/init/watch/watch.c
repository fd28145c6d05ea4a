/* One watch and its status. */
#include "init/watch/watch.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/stage/generation.h"

enum { REASON_LIMIT = 8192, POLL_INTERVAL_MS = 1000 };

struct watch *watch_new(struct watch_spec *spec)
{
	struct watch *watch = memory_zeroed(sizeof(*watch));

	watch->spec = spec;
	watch->base = watch->member = watch->swapped = watch;
	watch->worker.child = watch->rescan.child = CHILD_NONE;
	watch->rule_acted_ms = memory_zeroed(spec->files.count * sizeof(int64_t));
	watch->rescan_at_ms = watch->rollout.finish_due_ms = NEVER;
	return watch;
}

/* Whether the files would be staged elsewhere, or with other owners and modes. */
static bool stages_differently(const struct watch_spec *a, const struct watch_spec *b)
{
	bool differs = !text_equal(a->to, b->to) || !text_equal(a->user, b->user) ||
		       a->mode != b->mode || a->secret != b->secret ||
		       a->files.count != b->files.count;

	for (size_t i = 0; !differs && i < a->files.count; i++) {
		const struct file_spec *x = a->files.items[i], *y = b->files.items[i];

		differs = !text_equal(x->entry.name, y->entry.name) || x->mode != y->mode ||
			  !text_equal(x->user, y->user) || x->secret != y->secret;
	}
	return differs;
}

void watch_redeclare(struct watch *watch, struct watch_spec *spec)
{
	/* Its settings, its check or its rate limits may have changed. */
	watch_retry_at(watch, 0);
	if (stages_differently(watch->spec, spec)) {
		free(watch->rule_acted_ms);
		watch->rule_acted_ms = memory_zeroed(spec->files.count * sizeof(int64_t));
		watch_request(watch, false);
	}
	if (!text_equal(watch->spec->to, spec->to))
		generation_withdraw(watch->spec);
	watch_spec_free(watch->spec);
	watch->spec = spec;
}

void watch_free(struct watch *watch)
{
	AUTO_FREE char *directory = watch_directory(watch);

	child_free(&watch->worker.child);
	child_free(&watch->rescan.child);
	if (watch->base == watch) {
		generation_withdraw(watch->spec);
		tree_remove(directory);
	}
	buffer_free(&watch->staged);
	list_free(&watch->asked);
	watch_spec_free(watch->spec);
	inotify_free_directories(&watch->directories);
	list_free(&watch->warned);
	free(watch->rule_acted_ms);
	free(watch->reason);
	free(watch->note);
	free(watch);
}

const char *watch_name(const struct watch *watch)
{
	return watch->spec->entry.name;
}

const char *watch_state_name(enum watch_state state)
{
	static const char *const names[] = {[WATCH_WAITING] = "waiting",
					    [WATCH_APPLYING] = "applying",
					    [WATCH_APPLIED] = "applied",
					    [WATCH_HELD] = "held",
					    [WATCH_REJECTED] = "rejected"};

	return names[state];
}

bool watch_wants_live_files(const struct watch *watch)
{
	return text_equal(watch->wanted, watch->live);
}

char *watch_directory(const struct watch *watch)
{
	return string_format("%s/watch/%s", paths_runtime(), watch_name(watch->base));
}

char *watch_generation(const struct watch *watch, unsigned number)
{
	AUTO_FREE char *directory = watch_directory(watch);

	return number > 0 ? string_format("%s/%u", directory, number) : NULL;
}

struct watch *watch_rule_owner(const struct watch *watch)
{
	return watch->spec->files.count > 0 ? (struct watch *)watch : watch->base;
}

void watch_log_state(struct watch *watch)
{
	const char *name = watch_name(watch);

	watch->reported_ms = clock_now_ms();
	if (watch->reason == NULL)
		return;
	if (watch->state == WATCH_REJECTED)
		log_error("watch %s: rejected: %s\n%s", name, watch->reason,
			  watch->base->rollout.current > 0
				  ? "The last good version stays in force. Correct the files, and "
				    "they go live by themselves."
				  : "Nothing that needs these files starts until they are "
				    "corrected.");
	else if (watch->state == WATCH_HELD)
		log_warn("watch %s: held: %s\nIt is tried again by itself. To override the hold: "
			 "slurm-init apply --force %s",
			 name, watch->reason, name);
	else
		log_warn("watch %s: %s: %s", name, watch_state_name(watch->state), watch->reason);
}

void watch_report(struct watch *watch, enum watch_state state, const char *reason)
{
	AUTO_FREE char *kept = reason != NULL ? string_copy_part(reason, REASON_LIMIT) : NULL;
	bool changed = state != watch->state || !text_equal(kept, watch->reason);

	watch->state = state;
	watch->deferred &= !changed;
	string_replace(&watch->reason, kept);
	if (changed)
		watch_log_state(watch);
}

void watch_retry_at(struct watch *watch, int64_t when_ms)
{
	watch->recheck = true;
	watch->retry_at_ms = MIN(watch->retry_at_ms, when_ms);
}

/* Watches with the same interval come due together, so that they cost one wake-up. */
void watch_schedule_rescan(struct watch *watch, int64_t now_ms)
{
	int64_t interval_ms =
		watch->polling || watch->hung ? POLL_INTERVAL_MS : watch->spec->rescan_ms;

	watch->rescan_at_ms = interval_ms > 0 ? (now_ms / interval_ms + 1) * interval_ms : NEVER;
}

unsigned watch_request(struct watch *watch, bool force)
{
	watch->request.push = true;
	watch->request.force |= force;
	watch_retry_at(watch, 0);
	return ++watch->request.serial;
}
