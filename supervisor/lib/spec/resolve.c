/* From everything that was declared to what one role runs, and in what order. */
#include "lib/spec/resolve.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/spec/validate.h"

struct resolver {
	struct spec *spec;
	const char *role;
	struct list foreign;  /* declared, but for other roles */
	struct list disabled; /* services with enabled: false */
	struct buffer *error;
};

static int unknown(const struct resolver *resolver, const struct entry *entry, const char *key,
		   const char *name, const struct entries *among)
{
	struct nearest nearest = {.typo = name};

	for (size_t i = 0; i < among->count; i++)
		nearest_offer(&nearest, ((const struct entry *)among->items[i])->name);
	yaml_error(entry_place(entry, key), resolver->error, "%s: %s names %s, which is not a %s",
		   entry->name, key, name,
		   among == &resolver->spec->services ? "service" : "watch");
	nearest_suggest(&nearest, resolver->error);
	return -1;
}

/* Returns 1 if the entry is for this role, 0 if not, and -1 for a role that does not exist. */
static int is_targeted(const struct resolver *resolver, const struct entry *entry,
		       const struct list *targets)
{
	const struct list *roles = &resolver->spec->roles;
	bool targeted = targets->count == 0;

	for (size_t i = 0; i < targets->count; i++) {
		struct nearest nearest = {.typo = targets->items[i]};

		for (size_t j = 0; j < roles->count; j++)
			nearest_offer(&nearest, roles->items[j]);
		if (nearest.best == NULL || nearest.distance > 0) {
			yaml_error(entry_place(entry, "targets"), resolver->error,
				   "%s: %s is not a role", entry->name, targets->items[i]);
			nearest_suggest(&nearest, resolver->error);
			return -1;
		}
		targeted |= strcmp(nearest.best, resolver->role) == 0;
	}
	return targeted;
}

static void drop_service(struct resolver *resolver, size_t index, struct list *into)
{
	struct service_spec *service = entries_take(&resolver->spec->services, index);

	list_add(into, service->entry.name);
	service_spec_free(service);
}

static bool is_enabled(const struct service_spec *service)
{
	const char *value = service->only_with_env != NULL ? getenv(service->only_with_env) : "set";

	return service->enabled && value != NULL && *value != '\0';
}

static int select_services(struct resolver *resolver)
{
	struct entries *services = &resolver->spec->services;

	for (size_t i = 0; i < services->count;) {
		const struct service_spec *service = services->items[i];
		int targeted = is_targeted(resolver, &service->entry, &service->targets);

		/* An entry with no type may overlay one in another role's section. */
		if (targeted > 0 && service->type == SERVICE_UNTYPED &&
		    list_has(&resolver->foreign, service->entry.name))
			targeted = 0;
		if (targeted == 0)
			drop_service(resolver, i, &resolver->foreign);
		else if (targeted > 0 && !is_enabled(service))
			drop_service(resolver, i, &resolver->disabled);
		else if (targeted < 0 || validate_service(service, resolver->error) < 0)
			return -1;
		else
			i++;
	}
	return 0;
}

static const char *foreign_dependency(const struct resolver *resolver,
				      const struct service_spec *service)
{
	for (size_t i = 0; i < service->depends.count; i++) {
		const char *name = service->depends.items[i];

		if (list_has(&resolver->foreign, name) && !list_has(&resolver->disabled, name) &&
		    entries_find(&resolver->spec->services, name) == NULL)
			return name;
	}
	return NULL;
}

/* One /config/init can serve every role: what depends on slurmd runs only where slurmd does. */
static void drop_foreign_dependents(struct resolver *resolver)
{
	struct entries *services = &resolver->spec->services;

	for (size_t i = 0; i < services->count;) {
		const struct service_spec *service = services->items[i];
		const char *missing = foreign_dependency(resolver, service);

		if (missing == NULL) {
			i++;
			continue;
		}
		list_adopt(
			&resolver->spec->notices,
			string_format("%s does not run here: it depends on %s, which the %s role "
				      "does not have",
				      service->entry.name, missing, resolver->role));
		drop_service(resolver, i, &resolver->foreign);
		i = 0;
	}
}

/* Removes the names, or "name=value" pairs, that were dropped, and refuses those never declared. */
static int link_names(const struct resolver *resolver, const struct entry *entry, const char *key,
		      struct list *names, const struct entries *among)
{
	for (size_t i = names->count; i-- > 0;) {
		AUTO_FREE char *name =
			string_copy_part(names->items[i], strcspn(names->items[i], "="));

		if (entries_find(among, name) != NULL)
			continue;
		if (!list_has(&resolver->foreign, name) && !list_has(&resolver->disabled, name))
			return unknown(resolver, entry, key, name, among);
		list_remove(names, i);
	}
	return 0;
}

/* Returns as is_targeted() does. A user's watch goes where its services go. */
static int link_watch(const struct resolver *resolver, struct watch_spec *watch)
{
	const struct entries *services = &resolver->spec->services;
	int targeted = is_targeted(resolver, &watch->entry, &watch->targets);
	size_t declared = watch->restart.count + watch->signal.count;

	if (targeted <= 0)
		return targeted;
	if (validate_watch(watch, resolver->error) < 0 ||
	    link_names(resolver, &watch->entry, "restart", &watch->restart, services) < 0 ||
	    link_names(resolver, &watch->entry, "signal", &watch->signal, services) < 0)
		return -1;
	return watch->built_in || declared == 0 ||
	       watch->restart.count + watch->signal.count + watch->run.count > 0;
}

static int check_destination(const struct resolver *resolver, size_t index)
{
	const struct entries *watches = &resolver->spec->watches;
	const struct watch_spec *watch = watches->items[index];
	const struct watch_spec *base =
		watch->into != NULL ? entries_find(watches, watch->into) : NULL;

	if (watch->into != NULL && base == NULL)
		return unknown(resolver, &watch->entry, "into", watch->into, watches);
	if (base != NULL && base->into != NULL)
		return yaml_error(entry_place(&watch->entry, "into"), resolver->error,
				  "%s: %s is itself a layer", watch->entry.name, watch->into);
	if (watch->declarations && !watch->built_in)
		return yaml_error(entry_place(&watch->entry, "declarations"), resolver->error,
				  "%s: only the built-in watch init holds declarations",
				  watch->entry.name);
	for (size_t i = 0; watch->to != NULL && i < index; i++) {
		const struct watch_spec *other = watches->items[i];

		if (text_equal(other->to, watch->to))
			return yaml_error(entry_place(&watch->entry, "to"), resolver->error,
					  "%s: the watch %s already goes to %s", watch->entry.name,
					  other->entry.name, watch->to);
	}
	return 0;
}

static int select_watches(struct resolver *resolver)
{
	struct entries *watches = &resolver->spec->watches;

	for (size_t i = 0; i < watches->count;) {
		struct watch_spec *watch = watches->items[i];
		int kept = link_watch(resolver, watch);

		if (kept < 0)
			return -1;
		if (kept > 0) {
			i++;
			continue;
		}
		list_add(&resolver->foreign, watch->entry.name);
		watch_spec_free(entries_take(watches, i));
	}
	for (size_t i = 0; i < watches->count; i++)
		if (check_destination(resolver, i) < 0)
			return -1;
	return 0;
}

/* A service needs every watch that acts on it. */
static void imply_needs(const struct spec *spec)
{
	for (size_t i = 0; i < spec->watches.count; i++) {
		const struct watch_spec *watch = spec->watches.items[i];
		AUTO_LIST struct list names = {0};

		watch_spec_services(watch, &names);
		for (size_t j = 0; j < names.count; j++) {
			struct service_spec *service =
				entries_find(&spec->services, names.items[j]);

			list_add_once(&service->needs, watch->entry.name);
		}
	}
}

/* The user's oneshots without `depends` form a chain, which the daemon and the longruns follow. */
static void imply_order(const struct spec *spec)
{
	const char *last = NULL;

	for (size_t i = 0; i < spec->services.count; i++) {
		struct service_spec *service = spec->services.items[i];

		if (!service->built_in && service->type == SERVICE_ONESHOT &&
		    service->depends.count == 0) {
			service->follows = string_copy(last);
			last = service->entry.name;
		}
	}
	for (size_t i = 0; i < spec->services.count; i++) {
		struct service_spec *service = spec->services.items[i];

		if (service->type == SERVICE_LONGRUN && (service->main || !service->built_in))
			service->follows = string_copy(last);
	}
}

static int link_service(const struct resolver *resolver, struct service_spec *service)
{
	const struct spec *spec = resolver->spec;

	if (service->only_with != NULL && entries_find(&spec->watches, service->only_with) == NULL)
		return unknown(resolver, &service->entry, "onlyWith", service->only_with,
			       &spec->watches);
	if (link_names(resolver, &service->entry, "needs", &service->needs, &spec->watches) < 0 ||
	    link_names(resolver, &service->entry, "after", &service->after, &spec->services) < 0)
		return -1;
	return link_names(resolver, &service->entry, "depends", &service->depends, &spec->services);
}

static int find_cycle(const struct resolver *resolver, const char *name, struct list *path,
		      struct list *cleared)
{
	const struct service_spec *service = entries_find(&resolver->spec->services, name);
	bool closes = list_has(path, name);

	if (list_has(cleared, name))
		return 0;
	list_add(path, name);
	if (closes) {
		AUTO_FREE char *cycle = NULL;

		while (strcmp(path->items[0], name) != 0)
			list_remove(path, 0);
		cycle = list_join(path, " -> ");
		return yaml_error(entry_place(&service->entry, "depends"), resolver->error,
				  "dependency cycle: %s", cycle);
	}
	for (size_t i = 0; i < service->depends.count; i++)
		if (find_cycle(resolver, service->depends.items[i], path, cleared) < 0)
			return -1;
	list_remove(path, path->count - 1);
	list_add(cleared, name);
	return 0;
}

static int resolve(struct resolver *resolver)
{
	const struct entries *services = &resolver->spec->services;
	AUTO_LIST struct list path = {0};
	AUTO_LIST struct list cleared = {0};

	if (select_services(resolver) < 0)
		return -1;
	drop_foreign_dependents(resolver);
	if (select_watches(resolver) < 0)
		return -1;
	for (size_t i = 0; i < services->count; i++)
		if (link_service(resolver, services->items[i]) < 0)
			return -1;
	for (size_t i = 0; i < services->count; i++)
		if (find_cycle(resolver, ((const struct entry *)services->items[i])->name, &path,
			       &cleared) < 0)
			return -1;
	imply_needs(resolver->spec);
	imply_order(resolver->spec);
	return 0;
}

int spec_resolve(struct spec *spec, const char *role, const struct list *elsewhere,
		 struct buffer *error)
{
	struct resolver resolver = {.spec = spec, .role = role, .error = error};
	int result;

	list_extend(&resolver.foreign, elsewhere);
	result = resolve(&resolver);
	list_free(&resolver.foreign);
	list_free(&resolver.disabled);
	return result;
}
