/* slurmctld's StateSaveLocation. */
#include "hook/common/statedir.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/disk_space.h"
#include "lib/base/files.h"

enum { GROWTH_ROOM = 1 << 20 };

const char *statedir_path(const struct conf *conf)
{
	const char *path = conf_get(conf, "StateSaveLocation");

	return path != NULL ? path : "/var/spool";
}

int statedir_check(const struct conf *conf, struct buffer *error)
{
	AUTO_FREE char *nearest = path_join(statedir_path(conf), ".");

	while (access(nearest, W_OK | X_OK) < 0) {
		char *parent = path_parent(nearest);

		if (errno != ENOENT) {
			free(parent);
			return conf_say(
				conf_find(conf, "StateSaveLocation"), error,
				"cannot write to the state directory %s as uid %u: %m; mount a "
				"volume that this uid can write",
				statedir_path(conf), geteuid());
		}
		free(nearest);
		nearest = parent;
	}
	return 0;
}

/* Each file is there twice, with its .old, so this is room for a state of twice the size. */
int statedir_check_room(const struct conf *conf, struct buffer *error)
{
	const char *path = statedir_path(conf);

	if (disk_space_check(path, GROWTH_ROOM + disk_space_taken(path, false), error) == 0)
		return 0;
	return buffer_line(error,
			   "slurmctld might not save its state, and would then forget jobs or "
			   "run them again; make room on the volume");
}
