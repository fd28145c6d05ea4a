/* Putting declarations into force: all of a role's, or the share that `--only` selects. */
#include "init/daemon/declare.h"

#include <malloc.h>
#include <stdlib.h>

#include "init/watch/pipeline.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/generation.h"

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
	FOR_EACH(const struct service_spec, service, &spec->services)
		if (text_equal(service->only_with, watch->entry.name))
			return service->entry.name;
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
	FOR_EACH(const char, name, &service->needs) {
		const struct watch_spec *watch = entries_find(&spec->watches, name);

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
		FOR_EACH(const struct entry, service, &spec->services)
			nearest_offer(&nearest, service->name);
		buffer_line(error, "--only names %s, which is not a service of this role",
			    nearest.typo);
		return nearest_suggest(&nearest, error);
	}
	return 0;
}

static void keep_our_watches(struct spec *spec, const struct list *only, struct list *needed)
{
	AUTO_LIST struct list ours = {0};

	FOR_EACH(const struct watch_spec, watch, &spec->watches)
		if (is_ours(spec, watch, only))
			list_add(&ours, watch->entry.name);
	for (size_t i = spec->watches.count; i-- > 0;) {
		const struct watch_spec *watch = spec->watches.items[i];

		if (list_has(&ours, watch->entry.name))
			list_extend(needed, &watch->services);
		else
			watch_spec_free(entries_take(&spec->watches, i));
	}
}

/* Keeps the named services, and the watches that go with them or with the word "watcher". The
 * other services that these need stay too, marked as remote. */
static int sidecar_select(struct spec *spec, struct list *only, struct buffer *error)
{
	AUTO_LIST struct list needed = {0};

	if (only->count == 0)
		return 0;
	if (check_names(spec, only, error) < 0)
		return -1;
	FOR_EACH(const struct service_spec, service, &spec->services)
		if (service->part_of != NULL && list_has(only, service->part_of))
			list_add(only, service->entry.name);
	FOR_EACH(struct service_spec, service, &spec->services)
		if (list_has(only, service->entry.name))
			note_needs(spec, service, only, &needed);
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

/* Built-in daemons outlast a restart of what they depend on, so they are left alone. */
static void restart_with_dependents(const struct services *services, struct service *service)
{
	if (service->life.restart || !service->life.wanted)
		return;
	service_start(service, true);
	for (size_t i = 0; i < service->spec->dependents.count; i++) {
		struct service *other = services_find(services, service->spec->dependents.items[i]);

		if (other != NULL && !other->spec->built_in && !other->spec->remote)
			restart_with_dependents(services, other);
	}
}

static void add_service(struct init *init, struct service_spec *spec)
{
	AUTO_FREE char *name = string_copy(spec->entry.name);
	struct service *service = service_new(spec, init->scanner.directory);

	if (service == NULL) {
		log_error("cannot set up the service %s in %s: %m", name, init->scanner.directory);
		if (!init->declared)
			init_stop(init, EXIT_FAILURE);
		return;
	}
	service->from_boot = !init->declared;
	services_add(&init->services, service);
	init->scanner.rescan_at_ms = 0;
	if (init->declared)
		log_info("%s is new", name);
}

/* If an edit brings a service whose failure would end the container, now or at its next start, the
 * edit is rolled back instead. */
static void await_unproven(const struct init *init, struct list *awaited)
{
	FOR_EACH(struct service, service, &init->services) {
		const struct service_spec *spec = service->spec;

		if (spec->built_in || spec->remote || service->ever_ready ||
		    !service->life.wanted ||
		    !(spec->critical || (service->life.oneshot && !spec->optional)))
			continue;
		service_start(service, false);
		list_add_once(awaited, service_name(service));
	}
}

static void change_service(struct init *init, struct service *service, struct list *awaited)
{
	log_info("%s has changed", service_name(service));
	/* If the edit makes a critical service fail, the edit is rolled back and the container
	 * stays. */
	if (service->spec->critical && service->life.state != STATE_WAITING)
		list_add(awaited, service_name(service));
	service->from_boot &= service->spec->built_in;
	service->ever_ready = false;
	restart_with_dependents(&init->services, service);
}

static void declare_services(struct init *init, struct entries *specs, struct list *awaited)
{
	AUTO_LIST struct list changed = {0};

	FOR_EACH(struct service, service, &init->services) {
		if (service->retired || entries_find(specs, service_name(service)) != NULL)
			continue;
		log_info("%s is no longer declared", service_name(service));
		service->retired = true;
		service_stop(service);
	}
	FOR_EACH(struct service_spec, spec, specs) {
		struct service *service = services_find(&init->services, spec->entry.name);

		if (service == NULL) {
			add_service(init, spec);
			continue;
		}
		if (service_redeclare(service, spec) || service->retired)
			list_add(&changed, service_name(service));
		service->life.wanted |= service->retired;
		service->retired = false;
	}
	specs->count = 0;
	for (size_t i = 0; i < changed.count; i++)
		change_service(init, services_find(&init->services, changed.items[i]), awaited);
}

static void log_new_notices(struct init *init, struct list *notices)
{
	AUTO_LIST struct list logged = init->notices;

	for (size_t i = 0; i < notices->count; i++)
		if (!list_has(&logged, notices->items[i]))
			log_info("%s", notices->items[i]);
	init->notices = *notices;
	*notices = (struct list){0};
}

/* The loader lets no declaration remove the init watch, so `watch` outlives watches_declare(). */
bool declare_advance(struct init *init)
{
	struct watch *watch = watches_find(&init->watches, SPEC_INIT_WATCH);
	AUTO_FREE char *generation = NULL;
	AUTO_FREE char *files = NULL;
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list only = {0};
	struct spec spec = {0};
	int result;

	if (init->stopping || watch->rollout.state != ROLLOUT_DECLARING)
		return false;
	generation = watch_generation(watch, watch->rollout.current);
	files = generation_files(generation);
	result = spec_load(&spec, init->role, files, &error);
	list_extend(&only, &init->only);
	if (result == 0 && (result = sidecar_select(&spec, &only, &error)) < 0 && !init->declared) {
		log_error("%s", error.data);
		init_stop(init, EXIT_USAGE);
	}
	if (result == 0) {
		log_new_notices(init, &spec.notices);
		declare_services(init, &spec.services, &watch->asked);
		if (watch->rollout.previous != 0)
			await_unproven(init, &watch->asked);
		watches_declare(&init->watches, &spec.watches);
		init->declared = true;
	}
	spec_free(&spec);
	malloc_trim(0);
	pipeline_send(&init->watches, watch, result < 0 ? ON_REFUSAL : ON_SUCCESS, error.data);
	return true;
}

int declare_first(struct init *init, struct spec *built_in, struct buffer *error)
{
	AUTO_SPEC struct spec spec = *built_in;

	*built_in = (struct spec){0};
	for (size_t i = spec.watches.count; i-- > 0;)
		if (!((const struct watch_spec *)spec.watches.items[i])->declarations)
			watch_spec_free(entries_take(&spec.watches, i));
	if (entries_find(&spec.watches, SPEC_INIT_WATCH) == NULL)
		return buffer_line(error,
				   "the built-in init watch is missing; reinstall slurm-init");

	watches_declare(&init->watches, &spec.watches);
	return 0;
}
