/* Declarations: what is accepted is something that the init can order and run. */
#include "fuzz.h"

#include "lib/spec/spec.h"

static void require_all_in(const struct list *names, const struct entries *among)
{
	for (size_t i = 0; i < names->count; i++)
		REQUIRE(entries_find(among, names->items[i]) != NULL);
}

/* Names become directories. */
static void require_file_name(const struct entry *entry, const struct entries *among)
{
	REQUIRE(*entry->name != '\0' && *entry->name != '.' && strchr(entry->name, '/') == NULL);
	REQUIRE(entries_find(among, entry->name) == entry);
}

static bool waits_for_another(const struct service_spec *service, const struct list *started)
{
	for (size_t i = 0; i < service->depends.count; i++)
		if (!list_has(started, service->depends.items[i]))
			return true;
	return service->follows != NULL && !list_has(started, service->follows);
}

static void require_an_order(const struct entries *services)
{
	AUTO_LIST struct list started = {0};

	while (started.count < services->count) {
		size_t before = started.count;

		for (size_t i = 0; i < services->count; i++) {
			const struct service_spec *service = services->items[i];

			if (!waits_for_another(service, &started))
				list_add_once(&started, service->entry.name);
		}
		REQUIRE(started.count > before);
	}
}

static void require_sound(const struct spec *spec)
{
	for (size_t i = 0; i < spec->services.count; i++) {
		const struct service_spec *service = spec->services.items[i];

		require_file_name(&service->entry, &spec->services);
		REQUIRE(service->type != SERVICE_UNTYPED);
		require_all_in(&service->after, &spec->services);
		require_all_in(&service->needs, &spec->watches);
	}
	for (size_t i = 0; i < spec->watches.count; i++) {
		const struct watch_spec *watch = spec->watches.items[i], *base = watch;

		require_file_name(&watch->entry, &spec->watches);
		require_all_in(&watch->services, &spec->services);
		if (watch->into != NULL)
			base = entries_find(&spec->watches, watch->into);
		REQUIRE(base != NULL && base->into == NULL);
	}
	require_an_order(&spec->services);
}

static void fuzz(const struct buffer *input)
{
	static const char *const roles[] = {"controller", "login", "compute"};
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer error = {0};

	put("init/a.yaml", input->data, input->length);
	if (accepted(spec_load(&spec, roles[input->length % COUNT_OF(roles)], "init", &error),
		     &error))
		require_sound(&spec);
}
