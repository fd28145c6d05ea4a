/* slurmctld's StateSaveLocation. */
#include "slurm/statedir.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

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
