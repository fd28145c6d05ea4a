/* All the watches of a container. */
#include "init/watch/watches.h"

#include <string.h>

#include "init/watch/pipeline.h"
#include "init/watch/worker.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/generation.h"

enum { REMINDER_INTERVAL_MS = 30000 };

struct watch *watches_find(const struct watches *set, const char *name)
{
	return dict_get(&set->by_name, name);
}

static void remove_watch(struct watches *set, size_t index)
{
	struct watch *watch = set->items[index];

	if (watch->base != watch)
		pipeline_forget(set, watch);
	dict_put(&set->by_name, watch_name(watch), NULL);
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

/* Layers are removed first, because they point to their base watches. */
static void remove_undeclared(struct watches *set, const struct entries *specs)
{
	for (int layers = 1; layers >= 0; layers--)
		for (size_t i = set->count; i-- > 0;)
			if ((set->items[i]->spec->into != NULL) == layers &&
			    !is_still_declared(set->items[i], specs))
				remove_watch(set, i);
}

static void attach_layer(struct watches *set, struct watch *layer)
{
	AUTO_FREE char *current = NULL;

	layer->base = watches_find(set, layer->spec->into);
	current = watch_generation(layer, layer->base->rollout.current);
	if (current != NULL)
		generation_digest(current, watch_name(layer), layer->live);
}

void watches_declare(struct watches *set, struct entries *specs)
{
	size_t first_new;

	remove_undeclared(set, specs);
	first_new = set->count;
	FOR_EACH(struct watch_spec, spec, specs) {
		struct watch *watch = watches_find(set, spec->entry.name);

		if (watch != NULL) {
			watch_redeclare(watch, spec);
			continue;
		}
		*ARRAY_PUSH(set->items, set->count) = watch = watch_new(spec);
		dict_put(&set->by_name, spec->entry.name, watch);
	}
	specs->count = 0;
	for (size_t i = first_new; i < set->count; i++)
		if (set->items[i]->spec->into != NULL)
			attach_layer(set, set->items[i]);
	for (size_t i = first_new; i < set->count; i++)
		if (set->items[i]->base == set->items[i])
			pipeline_send(set, set->items[i], ON_BOOT, NULL);
}

static void read_events(void *set)
{
	inotify_read(set);
}

void watches_poll(struct watches *set, struct poller *poller)
{
	poller_add(poller, set->inotify.fd, POLLIN, read_events, set);
	FOR_EACH(struct watch, watch, set) {
		poller_add_child(poller, &watch->rescan.child);
		poller_add_child(poller, &watch->worker.child);
		if (watch->rescan.child.pid == 0)
			poller_wake_at(poller, watch->rescan_at_ms);
		if (watch->base == watch)
			poller_wake_at(poller, pipeline_deadline(set, watch));
	}
}

void watches_claim(struct watches *set, pid_t pid, int status)
{
	FOR_EACH(struct watch, watch, set) {
		worker_claim(&watch->worker, pid, status);
		worker_claim(&watch->rescan, pid, status);
	}
}

static void rescan_ended(struct watch *watch, int64_t now_ms)
{
	int code = child_code(&watch->rescan.child);
	bool hung = code == CHILD_TIMED_OUT;

	if (code > 0 || hung != watch->hung)
		debounce_touch(&watch->debounce, false, now_ms);
	watch->hung = hung;
	if (hung)
		watch_schedule_rescan(watch, now_ms);
	watch->rescan.started_ms = 0;
	child_free(&watch->rescan.child);
}

/* The rescan covers NFS and lost events. Each watch has its own, so a hung mount delays no other. A
 * rejected change is checked again too, since the cause may have been outside the files. */
static void rescan(struct watch *watch, int64_t now_ms)
{
	if (worker_runs(&watch->rescan, NEVER, now_ms))
		return;
	if (watch->rescan.started_ms != 0)
		rescan_ended(watch, now_ms);
	if (now_ms < watch->rescan_at_ms)
		return;
	worker_rescan(watch);
	watch_schedule_rescan(watch, now_ms);
	if (watch->reason == NULL || now_ms - watch->reported_ms < REMINDER_INTERVAL_MS)
		return;
	watch_log_state(watch);
	if (watch->state == WATCH_REJECTED)
		watch_retry_at(watch, now_ms);
}

bool watches_advance(struct watches *set, int64_t now_ms)
{
	bool moved = false;

	FOR_EACH(struct watch, watch, set)
		rescan(watch, now_ms);
	FOR_EACH(struct watch, watch, set)
		if (watch->base == watch)
			moved |= pipeline_advance(set, watch, now_ms);
	return moved;
}

void watches_abandon(struct watches *set)
{
	FOR_EACH(struct watch, watch, set) {
		child_free(&watch->worker.child);
		child_free(&watch->rescan.child);
	}
}
