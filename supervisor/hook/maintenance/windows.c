/* Reading and checking the files of /config/maintenance. */
#include "hook/maintenance/windows.h"

#include <stdlib.h>
#include <string.h>

#include "hook/common/scripts.h"
#include "hook/maintenance/date.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/duration.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define AT(member) offsetof(struct window, member)

enum { LONGEST_NAME = 48, LONGEST_NODE_NAME = 253, WINDOW_LIMIT = 500, YEAR_S = 366 * 86400 };

static const struct field fields[] = {
	{.name = "name", FIELD_LINE, AT(entry.name)},
	{.name = "description", FIELD_TEXT, AT(description)},
	{.name = "nodes", FIELD_LIST, AT(patterns)},
	{.name = "start", FIELD_LINE, AT(start)},
	{.name = "duration", FIELD_LINE, AT(duration)},
	{.name = "end", FIELD_LINE, AT(end)},
	{.name = "timeZone", FIELD_LINE, AT(time_zone)},
	{.name = "command", FIELD_COMMAND, AT(command)},
	{.name = "script", FIELD_TEXT, AT(script)},
	{.name = "timeLimit", FIELD_LINE, AT(time_limit)},
	{.name = "user", FIELD_LINE, AT(user)},
	{.name = "partition", FIELD_LINE, AT(partition)},
	{.name = "account", FIELD_LINE, AT(account)},
	{.name = "qos", FIELD_LINE, AT(qos)},
};
static const struct table table = TABLE_OF(struct window, fields, NULL);

static int refuse_value(const struct window *window, const char *key, const char *why,
			struct buffer *error)
{
	const struct yaml_node *value = yaml_get(window->entry.node, key);

	return yaml_error(value, error, "%s \"%.80s\" %s", key, value->text, why);
}

static int read_nodes(struct window *window, size_t *expanded, struct buffer *error)
{
	const struct yaml_node *where = yaml_get(window->entry.node, "nodes");

	FOR_EACH(const char, pattern, &window->patterns) {
		if (text_same_word(pattern, "ALL"))
			window->every_node = true;
		else if (!hostlist_expand(pattern, &window->nodes))
			return yaml_error(where, error,
					  "nodes \"%.80s\" is not a host list such as gpu[01-16]",
					  pattern);
	}
	*expanded += window->nodes.count;
	if (*expanded > HOSTLIST_TOTAL_LIMIT)
		return yaml_error(where, error, "the host lists add up to more than %d names",
				  HOSTLIST_TOTAL_LIMIT);
	list_sort_unique(&window->nodes);
	FOR_EACH(const char, node, &window->nodes)
		if (!text_is_name(node, LONGEST_NODE_NAME))
			return yaml_error(where, error, "\"%.80s\" is not a node's name", node);
	if (window->nodes.count == 0 && !window->every_node)
		return yaml_error(window->entry.key, error, "%s needs nodes", window->entry.name);
	return 0;
}

static int read_moment(struct window *window, const char *key, const char *text, int64_t *moment_s,
		       struct buffer *error)
{
	AUTO_BUFFER struct buffer why = {0};
	struct date date;

	if (date_parse(text, &date, &why) < 0 ||
	    zone_resolve(&date, window->time_zone, moment_s, &why) < 0)
		return refuse_value(window, key, why.data, error);
	window->zone_assumed |= !date.has_offset && *date.zone == '\0' && window->time_zone == NULL;
	return 0;
}

static int read_duration(const struct window *window, const char *key, const char *text,
			 int64_t *duration_s, struct buffer *error)
{
	const char *why = "is not a length of time of up to a year, such as 4h, 1h30m or 04:00:00";
	int64_t duration_ms;

	if (duration_parse(text, 0, &duration_ms)) {
		*duration_s = duration_ms / 1000;
		if (*duration_s >= 1 && *duration_s <= YEAR_S)
			return 0;
		why = "is not between a second and a year";
	} else if (*text != '\0' && text[strspn(text, "0123456789:")] == '\0' &&
		   strchr(text, ':') == strrchr(text, ':')) {
		why = "is ambiguous: give units, as in 4h or 1h30m";
	}
	return refuse_value(window, key, why, error);
}

static int read_times(struct window *window, struct buffer *error)
{
	int64_t duration_s = 0;

	if (window->start == NULL || (window->duration == NULL) == (window->end == NULL))
		return yaml_error(window->entry.key, error,
				  "%s needs a start, and either a duration or an end",
				  window->entry.name);
	if (window->time_zone != NULL && !zone_exists(window->time_zone))
		return refuse_value(window, "timeZone", "is not a zone such as Europe/Berlin",
				    error);
	if (read_moment(window, "start", window->start, &window->start_s, error) < 0)
		return -1;
	if (window->end == NULL) {
		if (read_duration(window, "duration", window->duration, &duration_s, error) < 0)
			return -1;
		window->end_s = window->start_s + duration_s;
	} else if (read_moment(window, "end", window->end, &window->end_s, error) < 0) {
		return -1;
	} else if (window->end_s <= window->start_s) {
		return refuse_value(window, "end", "is not after the start", error);
	}
	return 0;
}

static int read_job(struct window *window, struct buffer *error)
{
	static const char *const keys[] = {"timeLimit", "user", "partition", "account", "qos"};

	if (window->command.count > 0 && window->script != NULL)
		return yaml_error(window->entry.key, error, "%s has both a command and a script",
				  window->entry.name);
	for (size_t i = 0; !window_has_job(window) && i < COUNT_OF(keys); i++) {
		const struct yaml_node *value = yaml_get(window->entry.node, keys[i]);

		if (value != NULL && value->kind != YAML_NULL)
			return yaml_error(value, error, "%s needs a command or a script", keys[i]);
	}
	window->limit_s = window->end_s - window->start_s;
	if (window->time_limit != NULL &&
	    read_duration(window, "timeLimit", window->time_limit, &window->limit_s, error) < 0)
		return -1;
	window->limit_s = (window->limit_s + 59) / 60 * 60;
	return 0;
}

static int check_name(const struct windows *windows, const struct window *window,
		      struct buffer *error)
{
	const struct window *first = windows_find(windows, window->entry.name);

	if (window->entry.name == NULL)
		return yaml_error(window->entry.key, error, "a window in a list needs a name");
	if (!text_is_name(window->entry.name, LONGEST_NAME))
		return yaml_error(window->entry.key, error,
				  "\"%.80s\" cannot name a window: use up to %d letters, digits, "
				  "'.', '_' and '-'",
				  window->entry.name, LONGEST_NAME);
	if (first != window)
		return yaml_error(window->entry.key, error, "the window %s is also at %s:%zu",
				  window->entry.name, first->entry.key->file,
				  first->entry.key->line);
	return 0;
}

static int add_window(struct windows *windows, const char *name, const struct yaml_node *key,
		      const struct yaml_node *map, struct buffer *error)
{
	struct window *window;

	if (windows->count == WINDOW_LIMIT)
		return yaml_error(key, error, "more than %d windows", WINDOW_LIMIT);
	if (map->kind != YAML_MAP)
		return yaml_error(key, error, "expected a window here: nodes, start and duration");
	window = ARRAY_PUSH(windows->items, windows->count);
	window->entry = (struct entry){.name = string_copy(name), .key = key, .node = map};
	if (decode_struct(&table, map, window, error) < 0 ||
	    check_name(windows, window, error) < 0 ||
	    read_nodes(window, &windows->expanded, error) < 0 || read_times(window, error) < 0)
		return -1;
	return read_job(window, error);
}

/* None of a window's own values is a map. */
static bool is_one_window(const struct yaml_node *document)
{
	for (size_t i = 0; i < document->count; i++)
		if (document->members[i].value->kind == YAML_MAP)
			return false;
	return document->kind == YAML_MAP && document->count > 0;
}

static int add_document(struct windows *windows, const struct yaml_node *document,
			struct buffer *error)
{
	const char *file = path_name(document->file), *dot = strrchr(file, '.');
	AUTO_FREE char *stem =
		string_copy_part(file, dot != NULL ? (size_t)(dot - file) : strlen(file));

	if (document->kind == YAML_SCALAR || is_one_window(document))
		return add_window(windows, stem, document, document, error);
	for (size_t i = 0; i < document->count; i++) {
		const struct yaml_member *member = &document->members[i];

		if (add_window(windows, member->key != NULL ? member->key->text : NULL,
			       member->key != NULL ? member->key : member->value, member->value,
			       error) < 0)
			return -1;
	}
	return 0;
}

int windows_read(struct windows *windows, const char *directory, struct buffer *error)
{
	/* Any file extension will do: skipping a file would silently lose its windows. */
	if (yaml_docs_parse_directory(&windows->docs, directory, scripts_is_script, error) < 0)
		return -1;
	for (size_t i = 0; i < windows->docs.documents.count; i++)
		if (add_document(windows, windows->docs.documents.members[i].value, error) < 0)
			return -1;
	return 0;
}

const struct window *windows_find(const struct windows *windows, const char *name)
{
	for (size_t i = 0; i < windows->count; i++)
		if (text_equal(windows->items[i].entry.name, name))
			return &windows->items[i];
	return NULL;
}

void windows_free(struct windows *windows)
{
	for (size_t i = 0; i < windows->count; i++) {
		decode_free(&table, &windows->items[i]);
		list_free(&windows->items[i].nodes);
	}
	free(windows->items);
	yaml_docs_free(&windows->docs);
	*windows = (struct windows){0};
}

bool window_has_node(const struct window *window, const char *node)
{
	return window->every_node || list_sorted_has(&window->nodes, node);
}

bool window_has_job(const struct window *window)
{
	return window->command.count > 0 || window->script != NULL;
}
