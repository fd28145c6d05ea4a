/* The run directory. */
#include "init/daemon/runtime.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"

/* An emptyDir is 0777, in which any user could rename our directory and put their own there. */
static void protect_surroundings(void)
{
	AUTO_FREE char *parent = path_parent(paths_runtime());
	AUTO_FREE char *links = path_join(parent, "config");
	struct stat status;

	if (stat(parent, &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
		chmod(parent, (status.st_mode & 07777) | S_ISVTX);
	/* The image leaves this open, as it cannot know which uid will run it. */
	if (lstat(links, &status) == 0 && S_ISDIR(status.st_mode))
		chmod(links, 0755);
}

/* Each sidecar puts its links there, as its own uid. */
static void open_links_to_all(void)
{
	mode_t mask = umask(0);

	mkdir("/run/config", 0777);
	umask(mask);
}

static int clear(const char *directory)
{
	AUTO_LIST struct list names = {0};

	if (directory_list(directory, &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);

		if (tree_remove(path) < 0)
			return -1;
	}
	return 0;
}

int runtime_claim(bool sidecar)
{
	const char *directory = paths_runtime();
	int fd;

	if (sidecar)
		open_links_to_all();
	else
		protect_surroundings();
	fd = directory_make(directory, 0755) < 0
		     ? -1
		     : open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
		log_error("another slurm-init is using %s", directory);
		close(fd);
		return -1;
	}
	if (fd < 0 || clear(directory) < 0 || access(directory, W_OK) < 0 ||
	    (sidecar && paths_mark_sidecar() < 0)) {
		log_error("cannot use %s as uid %u: %m; mount a tmpfs or an emptyDir at /run",
			  directory, geteuid());
		descriptor_close(&fd);
		return -1;
	}
	/* A mount point, or one left by another uid, keeps the mode that it has. */
	fchmod(fd, 0755);
	return 0;
}
