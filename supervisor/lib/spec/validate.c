/* What makes one entry sound, apart from its links to others. */
#include "lib/spec/validate.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

#include "lib/base/limits.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

enum { NAME_LIMIT = 48, HIGHEST_READY_FD = 255 };

const struct yaml_node *entry_place(const struct entry *entry, const char *key)
{
	const struct yaml_node *value = yaml_get(entry->node, key);

	return value != NULL ? value : entry->key;
}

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
	for (size_t i = 0; i < paths->count; i++)
		if (paths->items[i][0] != '/' || strchr(paths->items[i], '\n') != NULL)
			return yaml_error(entry_place(entry, key), error,
					  "%s: %s must be an absolute path", entry->name,
					  paths->items[i]);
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

int validate_service(const struct service_spec *service, struct buffer *error)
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
	for (size_t i = 0; i < service->packages.count; i++)
		if (!isalnum((unsigned char)*service->packages.items[i]) ||
		    !text_is_made_of(service->packages.items[i], ".+-:=~/_*"))
			return yaml_error(entry_place(entry, "packages"), error,
					  "%s: \"%s\" is not a package name", entry->name,
					  service->packages.items[i]);
	for (size_t i = 0; i < service->limits.count; i++)
		if (!limit_parse(service->limits.items[i], &limit))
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

int validate_watch(const struct watch_spec *watch, struct buffer *error)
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
	for (size_t i = 0; i < watch->signal.count; i++) {
		const char *name = strchr(watch->signal.items[i], '=') + 1;
		int number = process_signal_number(name);

		if (number == 0 || number == SIGKILL || number == SIGSTOP || number == SIGTERM)
			return yaml_error(entry_place(entry, "signal"), error,
					  "%s: \"%s\" is not a signal to reload with, such as HUP",
					  entry->name, name);
	}
	return 0;
}
