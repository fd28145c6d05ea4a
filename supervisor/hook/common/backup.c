/* Backups of slurmctld's state. */
#include "hook/common/backup.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

#define DIRECTORY "backups"
#define DRAFT "unfinished"

char *backup_path(const char *name)
{
	return string_format("%s/" DIRECTORY "/%s", paths_store(), name);
}

void backup_list(struct list *names)
{
	AUTO_FREE char *directory = volume_path(DIRECTORY);

	directory_list(directory, names);
	for (size_t i = names->count; i-- > 0;)
		if (text_equal(names->items[i], DRAFT))
			list_remove(names, i);
}

/* StateSaveLocation may be the volume itself. Of its directories, only hash.* are state. */
static void list_state(const char *state, struct list *names)
{
	directory_list(state, names);
	for (size_t i = names->count; i-- > 0;) {
		AUTO_FREE char *as_directory = string_format("%s/%s/", state, names->items[i]);

		if (file_exists(as_directory) && !text_starts(names->items[i], "hash."))
			list_remove(names, i);
	}
}

int backup_copy_to(const char *state, const char *directory, struct buffer *error)
{
	AUTO_LIST struct list names = {0};
	bool is_new = !file_exists(directory);
	int result = directory_make(directory, 0700);
	struct stat owner;

	/* So that a backup can take the state directory's place as it is. */
	if (result == 0 && is_new && geteuid() == 0 && stat(state, &owner) == 0)
		result = chown(directory, owner.st_uid, owner.st_gid);
	list_state(state, &names);
	for (size_t i = 0; result == 0 && i < names.count; i++) {
		AUTO_FREE char *from = path_join(state, names.items[i]);
		AUTO_FREE char *to = path_join(directory, names.items[i]);

		result = tree_copy(from, to);
	}
	if (result < 0 || tree_sync(directory) < 0)
		return buffer_line(error, "cannot copy the state in %s to %s: %m", state,
				   directory);
	return 0;
}

int backup_copy(const char *state, const char *label, struct buffer *error)
{
	AUTO_FREE char *draft = backup_path(DRAFT);
	AUTO_FREE char *path = NULL;
	time_t now = time(NULL);
	char stamp[32];

	for (; path == NULL || file_exists(path); now++) {
		strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime(&now));
		free(path);
		path = string_format("%s/" DIRECTORY "/%s-%s", paths_store(), stamp, label);
	}
	tree_remove(draft);
	if (volume_prepare(error) < 0 || backup_copy_to(state, draft, error) < 0) {
		tree_remove(draft);
		return -1;
	}
	if (rename(draft, path) < 0 || tree_sync(path) < 0)
		return buffer_line(error, "cannot make %s: %m", path);
	fprintf(stderr, "the state in %s is backed up in %s\n", state, path);
	return 0;
}

int backup_move(const char *state, const char *label, struct buffer *error)
{
	AUTO_LIST struct list names = {0};

	if (backup_copy(state, label, error) < 0)
		return -1;
	list_state(state, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(state, names.items[i]);

		if (tree_remove(path) < 0)
			return buffer_line(error, "cannot move %s aside: %m", path);
	}
	return 0;
}
