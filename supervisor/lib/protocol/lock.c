/* Reading what the service slurm-lock says. */
#include "lib/protocol/lock.h"

#include <fcntl.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"

enum { START_POLLS = 500, START_POLL_MS = 2 };

/* A FIFO with no reader cannot be opened, so a file that a killed service has left is ignored. */
bool lock_read_mode(struct buffer *record)
{
	AUTO_CLOSE int wake = open(LOCK_WAKE, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	return wake >= 0 && file_read(LOCK_MODE_FILE, record) == 0;
}

bool lock_is_held(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock lock = {.l_type = F_RDLCK};

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

enum lock_mode lock_mode(const char *role)
{
	AUTO_FREE char *path =
		string_format("%s/" LOCK_VOLUME_DIRECTORY "/%s", paths_store(), role);

	/* The service is looked for again after the test, as it may have just taken the lock. */
	for (int polls = 0; polls < START_POLLS; polls++) {
		AUTO_BUFFER struct buffer record = {0};
		bool held = !lock_read_mode(&record) && lock_is_held(path);

		if (record.length == 0 && !lock_read_mode(&record))
			return held ? LOCK_STANDBY : LOCK_HOLDER;
		if (record_get_number(&record, "mode") != LOCK_STARTING)
			return (enum lock_mode)record_get_number(&record, "mode");
		clock_sleep(START_POLL_MS);
	}
	return LOCK_STARTING;
}
