/* A private copy of slurmctld's saved state. */
#include "hook/check/trial/saved_state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "hook/common/statedir.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* slurmctld saves a change at once, unless it has saved anything in the last 5 s. */
enum { SAVE_INTERVAL_S = 5, POLL_MS = 50 };

bool saved_state_has(const struct conf *conf, const char *name)
{
	AUTO_FREE char *path = path_join(statedir_path(conf), name);

	return file_exists(path);
}

static time_t last_saved_s(const struct conf *conf)
{
	static const char *const names[] = {"job_state", "node_state", "part_state", "resv_state"};
	time_t newest_s = 0;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *path = path_join(statedir_path(conf), names[i]);
		struct stat status;

		if (stat(path, &status) == 0)
			newest_s = MAX(newest_s, status.st_mtime);
	}
	return newest_s;
}

void saved_state_await_fresh(const struct conf *conf)
{
	time_t saved_s = last_saved_s(conf), end_s = MIN(saved_s, time(NULL)) + SAVE_INTERVAL_S;

	while (time(NULL) <= end_s && last_saved_s(conf) == saved_s)
		clock_sleep(POLL_MS);
	/* One save writes several files. */
	clock_sleep(POLL_MS);
}

/* While slurmctld replaces a file, there is a moment in which only NAME.new and NAME.old exist. */
static int copy_file(const char *from, const char *to)
{
	AUTO_FREE char *former = string_format("%s.old", from);

	return tree_copy(from, to) == 0 || (errno == ENOENT && tree_copy(former, to) == 0) ? 0 : -1;
}

int saved_state_copy(const struct conf *conf, const char *directory)
{
	const char *state = statedir_path(conf);
	AUTO_LIST struct list names = {0};

	if (directory_make(directory, 0700) < 0 || directory_list(state, &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (text_ends(names.items[i], ".old"))
			*strrchr(names.items[i], '.') = '\0';
	list_sort_unique(&names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = path_join(state, names.items[i]);
		AUTO_FREE char *to = path_join(directory, names.items[i]);

		if (text_starts(names.items[i], "hash.")
			    ? symlink(from, to) < 0
			    : statedir_is_state_file(names.items[i]) && copy_file(from, to) < 0)
			return -1;
	}
	return 0;
}

int saved_state_link(const char *copy, const char *directory)
{
	AUTO_LIST struct list names = {0};

	directory_list(copy, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = path_join(copy, names.items[i]);
		AUTO_FREE char *to = path_join(directory, names.items[i]);

		if (link(from, to) < 0)
			return -1;
	}
	return 0;
}

void saved_state_detach_jobs(const char *directory)
{
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);

		if (text_starts(names.items[i], "hash."))
			unlink(path);
	}
}
