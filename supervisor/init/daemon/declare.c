/* Putting declarations into force, touching only what they change. */
#include "init/daemon/declare.h"

#include <malloc.h>
#include <stdlib.h>

#include "init/daemon/sidecar.h"
#include "init/watch/generation.h"
#include "init/watch/pipeline.h"
#include "lib/base/log.h"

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

	for (size_t i = 0; i < init->services.count; i++) {
		struct service *service = init->services.items[i];

		if (service->retired || entries_find(specs, service_name(service)) != NULL)
			continue;
		log_info("%s is no longer declared", service_name(service));
		service->retired = true;
		service_stop(service);
	}
	for (size_t i = 0; i < specs->count; i++) {
		struct service_spec *spec = specs->items[i];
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
	struct watch *watch = init->stopping ? NULL : watches_declaring(&init->watches);
	AUTO_FREE char *generation = NULL;
	AUTO_FREE char *files = NULL;
	AUTO_BUFFER struct buffer error = {0};
	struct spec spec = {0};
	int result;

	if (watch == NULL)
		return false;
	generation = watch_generation(watch, watch->rollout.current);
	files = generation_files(generation);
	result = spec_load(&spec, init->role, files, &error);
	if (result == 0 && (result = sidecar_select(&spec, &init->only, &error)) < 0 &&
	    !init->declared) {
		log_error("%s", error.data);
		init_stop(init, EXIT_USAGE);
	}
	if (result == 0) {
		log_new_notices(init, &spec.notices);
		declare_services(init, &spec.services, &watch->asked);
		watches_declare(&init->watches, &spec.watches);
		init->declared = true;
	}
	spec_free(&spec);
	malloc_trim(0);
	pipeline_declared(&init->watches, watch, result < 0 ? error.data : NULL);
	return true;
}

int declare_first(struct init *init, struct spec *built_in, struct buffer *error)
{
	AUTO_SPEC struct spec spec = *built_in;

	*built_in = (struct spec){0};
	for (size_t i = spec.watches.count; i-- > 0;)
		if (!((const struct watch_spec *)spec.watches.items[i])->declarations)
			watch_spec_free(entries_take(&spec.watches, i));
	if (spec.watches.count == 0)
		return buffer_line(error,
				   "no built-in watch holds declarations; reinstall slurm-init");

	watches_declare(&init->watches, &spec.watches);
	return 0;
}
