/* Free space. */
#include "lib/base/disk_space.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/base/files.h"

enum { FEWEST_INODES = 64 };

int64_t disk_space_taken(const char *directory, const struct list *names)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < names->count; i++) {
		AUTO_FREE char *path = path_join(directory, names->items[i]);
		struct stat status;

		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
			bytes += status.st_size;
	}
	return bytes;
}

int disk_space_check(const char *directory, int64_t bytes, struct buffer *error)
{
	struct statvfs system;
	uint64_t left;

	if (statvfs(directory, &system) < 0 || system.f_blocks == 0)
		return 0;
	left = (uint64_t)(geteuid() == 0 ? system.f_bfree : system.f_bavail) * system.f_frsize;
	if (left < (uint64_t)bytes)
		return buffer_line(error, "%s: %s (%ju kB are free, and %jd kB are needed)",
				   directory, strerror(ENOSPC), (uintmax_t)left / 1024,
				   (intmax_t)bytes / 1024);
	if (system.f_files > 0 && system.f_ffree < FEWEST_INODES)
		return buffer_line(error, "%s: %s (it is out of inodes)", directory,
				   strerror(ENOSPC));
	return 0;
}
