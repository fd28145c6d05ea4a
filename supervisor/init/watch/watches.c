/* All the watches of a container. */
#include "init/watch/watches.h"

#include <string.h>

#include "init/watch/generation.h"
#include "init/watch/marks.h"
#include "init/watch/rollout.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum { REMINDER_INTERVAL_MS = 30000 };

struct watch *watches_find(const struct watches *set, const char *name)
{
	for (size_t i = 0; i < set->count; i++)
		if (strcmp(watch_name(set->items[i]), name) == 0)
			return set->items[i];
	return NULL;
}

bool watch_is_usable(const struct watch *watch)
{
	return watch->base->rollout.in_use;
}

static void remove_watch(struct watches *set, size_t index)
{
	struct watch *watch = set->items[index];
	struct rollout *rollout = &watch->base->rollout;

	if (rollout->member == watch) {
		child_free(&rollout->child);
		rollout->member = NULL;
		rollout->step = STEP_IDLE;
	}
	if (rollout->debtor == watch)
		rollout->debtor = watch->base;
	log_info("watch %s: removed", watch_name(watch));
	watch_free(watch);
	memmove(&set->items[index], &set->items[index + 1],
		(--set->count - index) * sizeof(struct watch *));
}

static bool is_still_declared(const struct watch *watch, const struct entries *specs)
{
	const struct watch_spec *spec = entries_find(specs, watch_name(watch));

	return spec != NULL && text_equal(spec->into, watch->spec->into);
}

/* Layers go before the watches that they point to. */
static void remove_undeclared(struct watches *set, const struct entries *specs)
{
	for (int layers = 1; layers >= 0; layers--)
		for (size_t i = set->count; i-- > 0;)
			if ((set->items[i]->spec->into != NULL) == layers &&
			    !is_still_declared(set->items[i], specs))
				remove_watch(set, i);
}

static void attach(struct watches *set, struct watch *watch)
{
	AUTO_FREE char *current = NULL;

	if (watch->spec->into == NULL)
		return;
	watch->base = watches_find(set, watch->spec->into);
	current = watch_generation(watch, watch->base->rollout.current);
	if (current != NULL)
		generation_digest(current, watch_name(watch), watch->live);
}

void watches_declare(struct watches *set, struct entries *specs)
{
	size_t first_new;

	remove_undeclared(set, specs);
	first_new = set->count;
	for (size_t i = 0; i < specs->count; i++) {
		struct watch_spec *spec = specs->items[i];
		struct watch *watch = watches_find(set, spec->entry.name);

		if (watch != NULL)
			watch_redeclare(watch, spec);
		else
			*ARRAY_PUSH(set->items, set->count) = watch_new(spec);
	}
	specs->count = 0;
	/* A layer may be waiting under its base's rate limit, which may be another now. */
	for (size_t i = 0; i < first_new; i++)
		if (set->items[i]->state == WATCH_WAITING && set->items[i]->spec->into != NULL)
			watch_retry_at(set->items[i], 0);
	for (size_t i = first_new; i < set->count; i++)
		attach(set, set->items[i]);
	for (size_t i = first_new; i < set->count; i++)
		if (set->items[i]->base == set->items[i])
			rollout_boot(set, set->items[i]);
}

static void read_hints(void *set)
{
	marks_read_hints(set);
}

void watches_poll(struct watches *set, struct poller *poller)
{
	poller_add(poller, set->observer.fd, POLLIN, read_hints, set);
	poller_add_child(poller, &set->rescan);
	for (size_t i = 0; i < set->count; i++) {
		struct watch *watch = set->items[i];

		if (set->rescan.pid == 0)
			poller_wake_at(poller, watch->rescan_at_ms);
		if (watch->base == watch) {
			poller_add_child(poller, &watch->rollout.child);
			poller_wake_at(poller, rollout_deadline(set, watch));
		}
	}
}

bool watches_claim(struct watches *set, pid_t pid, int status)
{
	for (size_t i = 0; i < set->count; i++)
		if (child_claim(&set->items[i]->rollout.child, pid, status))
			return true;
	return child_claim(&set->rescan, pid, status);
}

static void rescan_ended(struct watches *set, int64_t now_ms)
{
	AUTO_LIST struct list names = {0};

	record_get_list(&set->rescan.output, "changed", &names);
	for (size_t i = 0; i < names.count; i++) {
		struct watch *watch = watches_find(set, names.items[i]);

		if (watch != NULL)
			pacing_touch(&watch->pacing, false, now_ms);
	}
	child_free(&set->rescan);
}

/* The rescan covers NFS and lost events. It is also when a change that was turned away is judged
 * and told of again, since what stood in its way may have been outside the files. */
static void rescan(struct watches *set, int64_t now_ms)
{
	bool due = false;

	child_enforce(&set->rescan, now_ms);
	if (set->rescan.pid != 0)
		return;
	rescan_ended(set, now_ms);
	for (size_t i = 0; i < set->count; i++)
		due |= set->items[i]->rescan_at_ms <= now_ms;
	if (due)
		worker_rescan(set, now_ms);
	for (size_t i = 0; i < set->count; i++) {
		struct watch *watch = set->items[i];

		if (watch->rescan_at_ms > now_ms)
			continue;
		marks_schedule_rescan(watch, now_ms);
		if (watch->reason == NULL || now_ms - watch->reported_ms < REMINDER_INTERVAL_MS)
			continue;
		watch_remind(watch);
		if (watch->state == WATCH_REJECTED)
			watch_retry_at(watch, now_ms);
	}
}

bool watches_advance(struct watches *set, int64_t now_ms)
{
	bool moved = false;

	rescan(set, now_ms);
	/* A step may declare watches anew. At worst one is passed over until the next call. */
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i]->base == set->items[i])
			moved |= rollout_advance(set, set->items[i], now_ms);
	return moved;
}

void watches_abandon(struct watches *set)
{
	child_free(&set->rescan);
	for (size_t i = 0; i < set->count; i++)
		child_free(&set->items[i]->rollout.child);
}
