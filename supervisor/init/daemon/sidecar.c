/* One container's share of a role. */
#include "init/daemon/sidecar.h"

#include <string.h>

#include "lib/base/text.h"

static bool has_watcher(const struct list *only)
{
	return list_has(only, "watcher") || list_has(only, "watch");
}

/* A watch goes with the service that it restarts first, or turns on and off. The others, which
 * only signal or only stage, are the watcher's. */
static const char *owner_of(const struct spec *spec, const struct watch_spec *watch)
{
	if (watch->into != NULL)
		watch = entries_find(&spec->watches, watch->into);
	for (size_t i = 0; i < spec->services.count; i++) {
		const struct service_spec *service = spec->services.items[i];

		if (text_equal(service->only_with, watch->entry.name))
			return service->entry.name;
	}
	return watch->restart.count > 0 ? watch->restart.items[0] : NULL;
}

static bool is_ours(const struct spec *spec, const struct watch_spec *watch,
		    const struct list *only)
{
	const char *owner = owner_of(spec, watch);

	return watch->declarations || (owner != NULL ? list_has(only, owner) : has_watcher(only));
}

/* The files of another container's watch are awaited like a service of that container's. */
static void await_watch(struct spec *spec, struct service_spec *service,
			const struct watch_spec *watch)
{
	AUTO_FREE char *name = string_format("watch:%s", watch->entry.name);
	struct service_spec *placeholder = entries_add(&service_table, &spec->services, name);

	placeholder->type = SERVICE_LONGRUN;
	string_replace(&placeholder->awaited_files, watch->to);
	list_add(&service->depends, name);
}

static void note_needs(struct spec *spec, struct service_spec *service, const struct list *only,
		       struct list *needed)
{
	for (size_t i = 0; i < service->needs.count; i++) {
		const struct watch_spec *watch =
			entries_find(&spec->watches, service->needs.items[i]);

		if (!is_ours(spec, watch, only) && owner_of(spec, watch) == NULL &&
		    watch->to != NULL)
			await_watch(spec, service, watch);
	}
	list_extend(needed, &service->depends);
	list_extend(needed, &service->after);
}

static int check_names(const struct spec *spec, const struct list *only, struct buffer *error)
{
	for (size_t i = 0; i < only->count; i++) {
		const struct list one = {&only->items[i], 1};
		struct nearest nearest = {.typo = only->items[i]};

		if (has_watcher(&one) || entries_find(&spec->services, nearest.typo) != NULL)
			continue;
		nearest_offer(&nearest, "watcher");
		for (size_t j = 0; j < spec->services.count; j++)
			nearest_offer(&nearest,
				      ((const struct entry *)spec->services.items[j])->name);
		buffer_line(error, "--only names %s, which is not a service of this role",
			    nearest.typo);
		nearest_suggest(&nearest, error);
		return -1;
	}
	return 0;
}

static void keep_our_watches(struct spec *spec, const struct list *only, struct list *needed)
{
	AUTO_LIST struct list ours = {0};

	for (size_t i = 0; i < spec->watches.count; i++)
		if (is_ours(spec, spec->watches.items[i], only))
			list_add(&ours, ((const struct entry *)spec->watches.items[i])->name);
	for (size_t i = spec->watches.count; i-- > 0;) {
		const struct watch_spec *watch = spec->watches.items[i];

		if (list_has(&ours, watch->entry.name))
			list_extend(needed, &watch->services);
		else
			watch_spec_free(entries_take(&spec->watches, i));
	}
}

int sidecar_select(struct spec *spec, const struct list *only, struct buffer *error)
{
	AUTO_LIST struct list needed = {0};

	if (only->count == 0)
		return 0;
	if (check_names(spec, only, error) < 0)
		return -1;
	for (size_t i = 0; i < spec->services.count; i++) {
		struct service_spec *service = spec->services.items[i];

		if (list_has(only, service->entry.name))
			note_needs(spec, service, only, &needed);
	}
	keep_our_watches(spec, only, &needed);
	list_sort(&needed);
	for (size_t i = spec->services.count; i-- > 0;) {
		struct service_spec *service = spec->services.items[i];

		service->remote = !list_has(only, service->entry.name);
		if (service->remote && !list_sorted_has(&needed, service->entry.name))
			service_spec_free(entries_take(&spec->services, i));
	}
	return 0;
}
