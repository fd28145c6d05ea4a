/* `slurm-init history`: lists the last changes, or prints the files of one. */
#include <fcntl.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/history/journal.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"
#include "lib/protocol/history.h"

enum { RECORDING_TIMEOUT_MS = 5000, POLL_MS = 10, SHORTEST_DIGEST = 4 };

static void await_recordings(void)
{
	AUTO_FREE char *path = path_join(paths_runtime(), HISTORY_LOCK);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int64_t deadline_ms = clock_now_ms() + RECORDING_TIMEOUT_MS;

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && clock_now_ms() < deadline_ms)
		clock_sleep(POLL_MS);
}

/* Oldest first. An entry that is damaged is left out. */
static struct json_object *read_entries(const struct list *paths)
{
	struct json_object *entries = json_object_new_array();

	for (size_t i = 0; i < paths->count; i++) {
		struct json_object *entry = json_object_from_file(paths->items[i]);

		if (json_object_is_type(json_object_object_get(entry, "changes"),
					json_type_array) &&
		    json_object_is_type(json_object_object_get(entry, "files"), json_type_object)) {
			json_object_array_add(entries, entry);
		} else {
			log_warn("%s is damaged or cannot be read, and is left out",
				 paths->items[i]);
			json_object_put(entry);
		}
	}
	return entries;
}

static void describe_change(struct json_object *change, struct buffer *text)
{
	const char *record = json_get_text(change, "record", NULL),
		   *key = json_get_text(change, "key", NULL);

	buffer_printf(text, "    %s", json_get_text(change, "file", ""));
	if (record == NULL && key == NULL)
		buffer_add(text, " differs\n");
	else
		buffer_printf(text, ": %s%s%s: %s -> %s\n", record != NULL ? record : "",
			      record != NULL && key != NULL ? " " : "", key != NULL ? key : "",
			      json_get_text(change, "old", "(not set)"),
			      json_get_text(change, "new", "(not set)"));
}

static void describe_entry(struct json_object *entry, struct buffer *text)
{
	struct json_object *changes = json_object_object_get(entry, "changes");
	AUTO_LIST struct list lines = {0};

	buffer_printf(text, "%s  %-8.8s  %s  %s\n", json_get_text(entry, "time", ""),
		      json_get_text(entry, "digest", ""), json_get_text(entry, "watch", ""),
		      json_get_text(entry, "verdict", ""));
	list_split(&lines, json_get_text(entry, "reason", ""), "\n");
	for (size_t i = 0; i < lines.count; i++)
		buffer_printf(text, "    # %s\n", lines.items[i]);
	for (size_t i = 0; i < json_object_array_length(changes); i++)
		describe_change(json_object_array_get_idx(changes, i), text);
}

static int list_entries(struct json_object *entries, bool as_json)
{
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < json_object_array_length(entries); i++) {
		json_object_object_del(json_object_array_get_idx(entries, i), "files");
		if (!as_json)
			describe_entry(json_object_array_get_idx(entries, i), &text);
	}
	if (as_json)
		json_write(entries, &text);
	else if (text.length == 0)
		buffer_printf(&text, "no change is recorded in %s\n", paths_store());
	return fputs(text.data, stdout) == EOF;
}

static int print_files(struct json_object *entry, bool as_json)
{
	AUTO_BUFFER struct buffer text = {0};

	if (as_json) {
		json_write(entry, &text);
	} else {
		json_object_object_foreach(json_object_object_get(entry, "files"), name, content)
			buffer_printf(&text, "==> %s <==\n%s", name,
				      content != NULL
					      ? json_object_get_string(content)
					      : "(not kept: it is secret, binary or too large)\n");
	}
	return fputs(buffer_text(&text), stdout) == EOF;
}

static int show_entry(struct json_object *entries, const char *digest, bool as_json)
{
	struct json_object *found = NULL;

	if (digest == NULL || strlen(digest) < SHORTEST_DIGEST) {
		log_error("history show takes a digest, or at least its first %d characters",
			  SHORTEST_DIGEST);
		return EXIT_USAGE;
	}
	for (size_t i = 0; i < json_object_array_length(entries); i++) {
		struct json_object *entry = json_object_array_get_idx(entries, i);
		const char *whole = json_get_text(entry, "digest", "");

		if (strncasecmp(whole, digest, strlen(digest)) != 0)
			continue;
		if (found != NULL && !text_equal(whole, json_get_text(found, "digest", ""))) {
			log_error("several digests start with %s; give more of it", digest);
			return EXIT_FAILURE;
		}
		found = entry;
	}
	if (found != NULL)
		return print_files(found, as_json);
	log_error("the history has no change with the digest %s", digest);
	return EXIT_FAILURE;
}

/* A watch that has been removed still has its history. */
static bool is_known_watch(const char *watch, const struct list *paths)
{
	AUTO_FREE char *pointer = string_format("/watch/%s/state", watch);
	AUTO_FREE char *state = init_client_status_value(pointer);

	return text_is_name(watch, NAME_MAX) && (paths->count > 0 || *state != '\0');
}

int history_command(char **argv)
{
	const struct forwarded arguments = forward_parse(argv);
	bool shows = text_equal(arguments.operand, "show");
	const char *watch = shows ? NULL : arguments.operand;
	AUTO_FREE char *role = init_client_status_value("/role");
	AUTO_LIST struct list paths = {0};
	struct json_object *entries;
	int code;

	await_recordings();
	/* With no init running, as on a copy of the volume, it is the controller's that is wanted.
	 */
	if (journal_list(*role != '\0' ? role : "controller", watch, &paths) < 0) {
		log_error("cannot read the history in %s: %m", paths_store());
		return EXIT_FAILURE;
	}
	if (watch != NULL && !is_known_watch(watch, &paths)) {
		log_error("there is no watch %s", watch);
		return EXIT_FAILURE;
	}
	entries = read_entries(&paths);
	code = shows ? show_entry(entries, arguments.second_operand, arguments.json)
		     : list_entries(entries, arguments.json);
	json_object_put(entries);
	return code;
}
