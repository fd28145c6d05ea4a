/* The history on the volume. */
#include "hook/history/journal.h"

#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/disk_space.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"
#include "lib/protocol/lock.h"

enum {
	MOST_ENTRIES = 50, /* for each watch */
	MOST_BYTES = 4 << 20,
	SPARE_BYTES = 16 << 20, /* slurmctld's state needs the volume more */
};

static char *directory_of(const char *role, const char *watch)
{
	return string_format("%s/history/%s/%s", paths_store(), role, watch != NULL ? watch : "");
}

static int compare_times(const void *a, const void *b)
{
	return strverscmp(path_name(*(char *const *)a), path_name(*(char *const *)b));
}

int journal_list(const char *role, const char *watch, struct list *paths)
{
	AUTO_FREE char *directory = directory_of(role, watch);
	AUTO_LIST struct list names = {0};

	if (tree_list(directory, &names) < 0)
		return errno == ENOENT ? 0 : -1;
	for (size_t i = 0; i < names.count; i++)
		if (text_ends(names.items[i], ".json"))
			list_adopt(paths, path_join(directory, names.items[i]));
	if (paths->count > 0)
		qsort((void *)paths->items, paths->count, sizeof(*paths->items), compare_times);
	return 0;
}

static void remove_oldest(const char *role, const char *watch)
{
	AUTO_LIST struct list paths = {0};
	int64_t bytes = 0;

	journal_list(role, watch, &paths);
	for (size_t kept = 0; kept < paths.count; kept++) {
		const char *path = paths.items[paths.count - 1 - kept];
		struct stat status = {0};

		stat(path, &status);
		bytes += status.st_size;
		if (kept >= MOST_ENTRIES || (kept > 0 && bytes > MOST_BYTES))
			unlink(path);
	}
}

/* Sidecars share the volume under several uids. What another one made there would lock the watcher
 * out. */
static bool may_write(const char *role)
{
	struct stat status;

	return lock_mode(role) == LOCK_HOLDER &&
	       (!paths_is_sidecar() ||
		(stat(paths_store(), &status) == 0 && status.st_uid == geteuid()));
}

void journal_add(const char *role, const char *watch, const char *time_ns,
		 struct json_object *entry)
{
	AUTO_FREE char *directory = directory_of(role, watch);
	AUTO_FREE char *path = string_format("%s/%s.json", directory, time_ns);
	AUTO_BUFFER struct buffer ignored = {0};
	const char *text = json_object_to_json_string_ext(entry, JSON_C_TO_STRING_NOSLASHESCAPE);

	if (may_write(role) && volume_prepare(&ignored) == 0 &&
	    disk_space_check(paths_store(), SPARE_BYTES, &ignored) == 0 &&
	    directory_make(directory, 0700) == 0 &&
	    file_write_durably(path, text, strlen(text), 0600) == 0)
		remove_oldest(role, watch);
}
