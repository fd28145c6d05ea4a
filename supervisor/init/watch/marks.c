/* Which watch each inotify hint is about. */
#include "init/watch/marks.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum { POLL_INTERVAL_MS = 1000 };

static bool covers(const struct list *marks, int mark, const char *name)
{
	for (size_t i = 0; i < marks->count; i++) {
		char *prefix;

		if (strtol(marks->items[i], &prefix, 10) == mark &&
		    (*name == '\0' || text_starts(name, prefix + 1)))
			return true;
	}
	return false;
}

static bool is_staging(const struct watches *set, const struct watch *except)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i] != except && set->items[i]->rollout.step == STEP_STAGE)
			return true;
	return false;
}

static void touch(struct watch *watch, bool commit)
{
	pacing_touch(&watch->pacing, commit, clock_now_ms());
	watch->touched = true;
}

static void route_hint(const struct hint *hint, void *context)
{
	struct watches *set = context;
	AUTO_FREE char *mark = string_format("%d", hint->mark);

	for (size_t i = 0; i < set->count; i++)
		if (hint->mark == MARK_ALL || covers(&set->items[i]->marks, hint->mark, hint->name))
			touch(set->items[i], hint->commit);
	if (is_staging(set, NULL))
		list_add_once(&set->stray_marks, mark);
}

void marks_read_hints(struct watches *set)
{
	observer_read(&set->observer, route_hint, set);
}

static void drop_unused(const struct watches *set, const struct list *former)
{
	for (size_t i = 0; i < former->count; i++) {
		int mark = (int)strtol(former->items[i], NULL, 10);
		bool used = false;

		for (size_t j = 0; j < set->count && !used; j++)
			used = covers(&set->items[j]->marks, mark, "");
		if (!used)
			observer_unmark(&set->observer, mark);
	}
}

static void note_polling(struct watches *set, struct watch *watch, int error)
{
	const char *limit = observer_limit(error);

	if (error != 0 && !set->warned_of_limit)
		log_warn("inotify is not to be had (%s), so changes are looked for once a second "
			 "instead%s%s",
			 strerror(error), limit != NULL ? "; on the host, raise the sysctl " : "",
			 limit != NULL ? limit : "");
	set->warned_of_limit |= error != 0;
	watch->polling = error != 0;
	marks_schedule_rescan(watch, clock_now_ms());
}

/* Watches with the same interval come due together, so that they cost one wake-up. */
void marks_schedule_rescan(struct watch *watch, int64_t now_ms)
{
	int64_t interval_ms = watch->polling ? POLL_INTERVAL_MS : watch->spec->rescan_ms;

	watch->rescan_at_ms = interval_ms > 0 ? (now_ms / interval_ms + 1) * interval_ms : NEVER;
}

void marks_update(struct watches *set, struct watch *watch, const struct buffer *record)
{
	AUTO_LIST struct list former = {0};

	marks_read_hints(set);
	former = watch->marks;
	watch->marks = (struct list){0};
	record_get_list(record, "mark", &watch->marks);
	for (size_t i = 0; i < set->stray_marks.count; i++) {
		int mark = (int)strtol(set->stray_marks.items[i], NULL, 10);

		if (covers(&watch->marks, mark, "") && !covers(&former, mark, ""))
			touch(watch, false);
	}
	/* Another worker may have been handed one of the same marks. */
	if (!is_staging(set, watch->base)) {
		list_free(&set->stray_marks);
		drop_unused(set, &former);
	}
	note_polling(set, watch, (int)record_get_number(record, "mark-error"));
}
