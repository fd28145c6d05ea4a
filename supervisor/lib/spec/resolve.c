/* Validates the declarations, and works out what one role runs and in what order. */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/limits.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"

enum { NAME_LIMIT = 48, HIGHEST_READY_FD = 255, LEAST_INIT_TIMEOUT_MS = 10000 };

static int fault(const struct entry *entry, const char *key, const char *why, struct buffer *error)
{
	return yaml_error(entry_place(entry, key), error, "%s: %s", entry->name, why);
}

static int validate_name(const struct entry *entry, struct buffer *error)
{
	if (text_is_name(entry->name, NAME_LIMIT))
		return 0;
	return yaml_error(entry->key, error,
			  "the name \"%s\" must be up to %d letters, digits, '.', '_' and '-', and "
			  "start with a letter or digit",
			  entry->name, NAME_LIMIT);
}

static int validate_paths(const struct entry *entry, const char *key, const struct list *paths,
			  struct buffer *error)
{
	FOR_EACH(const char, path, paths)
		if (path[0] != '/' || strchr(path, '\n') != NULL)
			return yaml_error(entry_place(entry, key), error,
					  "%s: %s must be an absolute path", entry->name, path);
	return 0;
}

static int validate_readiness(const struct service_spec *service, struct buffer *error)
{
	const struct ready_spec *ready = &service->ready;
	bool probed = ready->tcp != 0 || ready->munge != NULL || ready->exec.count > 0;

	if (service->type == SERVICE_ONESHOT && (probed || ready->notify || ready->fd != 0))
		return fault(&service->entry, "ready", "a oneshot is ready when it ends", error);
	if (ready->tcp > UINT16_MAX)
		return fault(&service->entry, "ready", "tcp must be a port number", error);
	if (ready->fd != 0 && (ready->fd < 3 || ready->fd > HIGHEST_READY_FD))
		return fault(&service->entry, "ready", "fd must be from 3 to 255", error);
	if (service->watchdog.interval_ms > 0 && !probed && service->watchdog.exec.count == 0)
		return fault(&service->entry, "watchdog", "a watchdog needs a probe: give it exec",
			     error);
	return 0;
}

static int validate_service(const struct service_spec *service, struct buffer *error)
{
	const struct entry *entry = &service->entry;
	bool runs = service->script != NULL || service->command.count > 0;
	struct limit limit;

	if (validate_name(entry, error) < 0)
		return -1;
	if (service->type == SERVICE_UNTYPED)
		return fault(entry, "type", "needs a type: oneshot or longrun", error);
	if (service->script != NULL && service->command.count > 0)
		return fault(entry, "script", "has both a script and a command; keep one", error);
	if (!runs && (service->type == SERVICE_LONGRUN || service->packages.count == 0))
		return fault(entry, "script", "needs a script or a command", error);
	FOR_EACH(const char, name, &service->packages)
		if (!isalnum((unsigned char)*name) || !text_is_made_of(name, ".+-:=~/_*"))
			return yaml_error(entry_place(entry, "packages"), error,
					  "%s: \"%s\" is not a package name", entry->name, name);
	FOR_EACH(const struct named_value, given, &service->limits)
		if (!limit_parse(given->entry.name, given->value, &limit))
			return fault(entry, "limits", LIMIT_SYNTAX, error);
	if (validate_paths(entry, "directories", &service->directories, error) < 0)
		return -1;
	return validate_readiness(service, error);
}

static bool is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	while (length > 0 && directory[length - 1] == '/')
		length--;
	return strncmp(path, directory, length) == 0 &&
	       (path[length] == '\0' || path[length] == '/');
}

/* A bad value in the init watch would keep the edit that corrects it from ever being applied. The
 * loader has already refused the keys for which no other value is safe. */
static int validate_init_watch(const struct watch_spec *watch, struct buffer *error)
{
	const struct entry *entry = &watch->entry;

	if (!watch->built_in)
		return fault(entry, "declarations",
			     "only the built-in watch init holds declarations", error);
	if (watch->persist == PERSIST_ALWAYS)
		return fault(entry, "persist", "persist must be never or ifPossible", error);
	if (watch->timeout_ms > 0 && watch->timeout_ms < LEAST_INIT_TIMEOUT_MS)
		return fault(entry, "timeout", "timeout must be 10s or more", error);
	FOR_EACH(const struct file_spec, rule, &watch->files)
		if (rule->user != NULL || rule->mode != 0)
			return fault(&rule->entry, "user",
				     "the init watch's files keep their user and mode", error);
	return 0;
}

static int validate_watch(const struct watch_spec *watch, struct buffer *error)
{
	const struct entry *entry = &watch->entry;

	if (validate_name(entry, error) < 0 ||
	    validate_paths(entry, "from", &watch->from, error) < 0)
		return -1;
	if (watch->from.count == 0 && watch->settings.count == 0)
		return fault(entry, "from", "needs from: the directories to watch", error);
	if (watch->to != NULL && watch->into != NULL)
		return fault(entry, "into", "has both to and into; keep one", error);
	for (size_t i = 0; watch->to != NULL && i < watch->from.count; i++)
		if (is_within(watch->to, watch->from.items[i]))
			return fault(entry, "to", "to cannot be inside from", error);
	FOR_EACH(const struct named_value, pair, &watch->signal) {
		int number = process_signal_number(pair->value);

		if (number == 0 || number == SIGKILL || number == SIGSTOP || number == SIGTERM)
			return yaml_error(pair->entry.key, error,
					  "%s: \"%s\" is not a signal to reload with, such as HUP",
					  entry->name, pair->value);
	}
	return watch->declarations ? validate_init_watch(watch, error) : 0;
}

struct resolver {
	struct spec *spec;
	const char *role;
	struct dict *foreign; /* declared, but for other roles */
	struct dict disabled; /* services with enabled: false */
	struct dict cleared;  /* services that lead into no dependency cycle */
	struct list path;     /* the services that the search for a cycle has come through */
	struct buffer *error;
};

static int unknown(const struct resolver *resolver, const struct entry *entry, const char *key,
		   const char *name, const struct entries *among)
{
	struct nearest nearest = {.typo = name};

	FOR_EACH(const struct entry, other, among)
		nearest_offer(&nearest, other->name);
	yaml_error(entry_place(entry, key), resolver->error, "%s: %s names %s, which is not a %s",
		   entry->name, key, name,
		   among == &resolver->spec->services ? "service" : "watch");
	return nearest_suggest(&nearest, resolver->error);
}

/* Returns 1 if the entry is for this role, 0 if not, and -1 for a role that does not exist. */
static int is_targeted(const struct resolver *resolver, const struct entry *entry,
		       const struct list *targets)
{
	const struct list *roles = &resolver->spec->roles;
	bool targeted = targets->count == 0;

	for (size_t i = 0; i < targets->count; i++) {
		struct nearest nearest = {.typo = targets->items[i]};
		bool known = false;

		targeted |= strcasecmp(nearest.typo, resolver->role) == 0;
		for (size_t j = 0; j < roles->count; j++)
			known |= strcasecmp(nearest.typo, roles->items[j]) == 0;
		if (known)
			continue;
		for (size_t j = 0; j < roles->count; j++)
			nearest_offer(&nearest, roles->items[j]);
		yaml_error(entry_place(entry, "targets"), resolver->error, "%s: %s is not a role",
			   entry->name, nearest.typo);
		return nearest_suggest(&nearest, resolver->error);
	}
	return targeted;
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
		    dict_get(resolver->foreign, service->entry.name) != NULL)
			targeted = 0;
		if (targeted == 0 || (targeted > 0 && !is_enabled(service))) {
			dict_put(targeted == 0 ? resolver->foreign : &resolver->disabled,
				 service->entry.name, "");
			service_spec_free(entries_take(services, i));
		} else if (targeted < 0 ||
			   validate_service(services->items[i++], resolver->error) < 0) {
			return -1;
		}
	}
	return 0;
}

/* One /config/init can serve every role: what depends on slurmd runs only where slurmd does. */
static void exclude_service(struct resolver *resolver, struct service_spec *service,
			    const char *missing)
{
	if (!service->enabled)
		return;
	service->enabled = false;
	dict_put(resolver->foreign, service->entry.name, "");
	list_adopt(
		&resolver->spec->notices,
		string_format(
			"%s does not run here: it depends on %s, which the %s role does not have",
			service->entry.name, missing, resolver->role));
	FOR_EACH(const char, name, &service->dependents)
		exclude_service(resolver, entries_find(&resolver->spec->services, name),
				service->entry.name);
}

static void drop_foreign_dependents(struct resolver *resolver)
{
	struct entries *services = &resolver->spec->services;

	/* The first pass fills in `dependents`, which the second one follows. */
	for (int pass = 0; pass < 2; pass++) {
		FOR_EACH(struct service_spec, service, services) {
			FOR_EACH(const char, name, &service->depends) {
				struct service_spec *other = entries_find(services, name);

				if (pass == 0 && other != NULL)
					list_add(&other->dependents, service->entry.name);
				else if (pass == 1 && other == NULL &&
					 dict_get(resolver->foreign, name) != NULL &&
					 dict_get(&resolver->disabled, name) == NULL)
					exclude_service(resolver, service, name);
			}
		}
	}
	for (size_t i = services->count; i-- > 0;)
		if (!((const struct service_spec *)services->items[i])->enabled)
			service_spec_free(entries_take(services, i));
}

/* Removes repeats and the names that were dropped, and refuses a name that was never declared. */
static int link_names(const struct resolver *resolver, const struct entry *entry, const char *key,
		      struct list *names, const struct entries *among)
{
	AUTO_LIST struct list given = *names;
	AUTO_DICT struct dict seen = {0};

	*names = (struct list){0};
	FOR_EACH(const char, name, &given) {
		const struct entry *other = entries_find(among, name);

		if (other == NULL && dict_get(resolver->foreign, name) == NULL &&
		    dict_get(&resolver->disabled, name) == NULL)
			return unknown(resolver, entry, key, name, among);
		if (other != NULL && dict_get(&seen, name) == NULL) {
			dict_put(&seen, name, other);
			list_add(names, name);
		}
	}
	return 0;
}

/* Returns as is_targeted() does. A user's watch is left out where none of its services run. */
static int link_watch(const struct resolver *resolver, struct watch_spec *watch)
{
	const struct entries *services = &resolver->spec->services;
	int targeted = is_targeted(resolver, &watch->entry, &watch->targets);
	size_t declared = watch->restart.count + watch->signal.count;

	if (targeted <= 0)
		return targeted;
	if (validate_watch(watch, resolver->error) < 0 ||
	    link_names(resolver, &watch->entry, "restart", &watch->restart, services) < 0)
		return -1;
	list_extend(&watch->services, &watch->restart);
	FOR_EACH(const struct entry, pair, &watch->signal)
		list_add(&watch->services, pair->name);
	if (link_names(resolver, &watch->entry, "signal", &watch->services, services) < 0)
		return -1;
	return watch->built_in || declared == 0 || watch->services.count + watch->run.count > 0;
}

static int check_destination(const struct resolver *resolver, const struct watch_spec *watch)
{
	const struct entries *watches = &resolver->spec->watches;
	const struct watch_spec *base =
		watch->into != NULL ? entries_find(watches, watch->into) : NULL;
	bool earlier = true;

	if (watch->into != NULL && base == NULL)
		return unknown(resolver, &watch->entry, "into", watch->into, watches);
	if (base != NULL && (base->into != NULL || base->declarations))
		return yaml_error(entry_place(&watch->entry, "into"), resolver->error, "%s: %s %s",
				  watch->entry.name, watch->into,
				  base->declarations ? "cannot have layers" : "is itself a layer");
	if (watch->to == NULL)
		return 0;
	FOR_EACH(const struct watch_spec, other, watches) {
		earlier &= other != watch;
		if (earlier && text_equal(other->to, watch->to))
			return yaml_error(entry_place(&watch->entry, "to"), resolver->error,
					  "%s: the watch %s already goes to %s", watch->entry.name,
					  other->entry.name, watch->to);
		if (other->declarations && is_within(watch->to, other->from.items[0]))
			return fault(&watch->entry, "to",
				     "to cannot be inside the init watch's mount", resolver->error);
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
		dict_put(resolver->foreign, watch->entry.name, "");
		watch_spec_free(entries_take(watches, i));
	}
	FOR_EACH(const struct watch_spec, watch, watches) {
		if (check_destination(resolver, watch) < 0)
			return -1;
		/* A service needs every watch that acts on it. */
		FOR_EACH(const char, name, &watch->services) {
			struct service_spec *service =
				entries_find(&resolver->spec->services, name);

			list_add(&service->needs, watch->entry.name);
		}
	}
	return 0;
}

/* The user's oneshots without `depends` form a chain, which the daemon and the longruns follow. */
static void imply_order(const struct spec *spec)
{
	const char *last = NULL;

	FOR_EACH(struct service_spec, service, &spec->services) {
		if (!service->built_in && service->type == SERVICE_ONESHOT &&
		    service->depends.count == 0) {
			service->follows = string_copy(last);
			last = service->entry.name;
		}
	}
	FOR_EACH(struct service_spec, service, &spec->services)
		if (service->type == SERVICE_LONGRUN && (service->main || !service->built_in))
			service->follows = string_copy(last);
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

static int find_cycle(struct resolver *resolver, const char *name)
{
	const struct service_spec *service = entries_find(&resolver->spec->services, name);
	struct list *path = &resolver->path;

	if (dict_get(&resolver->cleared, name) != NULL)
		return 0;
	if (path->count > 0 && list_has(path, name)) {
		AUTO_FREE char *cycle = NULL;

		while (strcmp(path->items[0], name) != 0)
			list_remove(path, 0);
		cycle = list_join(path, " -> ");
		return yaml_error(entry_place(&service->entry, "depends"), resolver->error,
				  "dependency cycle: %s -> %s", cycle, name);
	}
	list_add(path, name);
	for (size_t i = 0; i < service->depends.count; i++)
		if (find_cycle(resolver, service->depends.items[i]) < 0)
			return -1;
	list_remove(path, path->count - 1);
	dict_put(&resolver->cleared, name, service);
	return 0;
}

int spec_resolve(struct spec *spec, const char *role, struct dict *foreign, struct buffer *error)
{
	struct resolver resolver = {.spec = spec, .role = role, .foreign = foreign, .error = error};
	int result = select_services(&resolver);

	if (result == 0) {
		drop_foreign_dependents(&resolver);
		result = select_watches(&resolver);
	}
	for (size_t i = 0; result == 0 && i < spec->services.count; i++)
		result = link_service(&resolver, spec->services.items[i]);
	for (size_t i = 0; result == 0 && i < spec->services.count; i++)
		result = find_cycle(&resolver,
				    ((const struct entry *)spec->services.items[i])->name);
	imply_order(spec);
	dict_free(&resolver.disabled);
	dict_free(&resolver.cleared);
	list_free(&resolver.path);
	return result;
}
