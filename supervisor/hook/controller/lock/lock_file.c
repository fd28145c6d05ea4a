/* A lock on a file of the volume. */
#include "hook/controller/lock/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/volume.h"
#include "lib/protocol/lock.h"

struct lock_file lock_file_new(const char *name)
{
	return (struct lock_file){
		.path = string_format("%s/" LOCK_VOLUME_DIRECTORY "/%s", paths_store(), name),
		.fd = -1};
}

int lock_file_take(struct lock_file *lock, struct buffer *error)
{
	AUTO_FREE char *parent = path_parent(lock->path);
	struct flock whole = {.l_type = F_WRLCK};

	if (volume_prepare(error) < 0)
		return -1;
	if (directory_make(parent, 0755) < 0 ||
	    (lock->fd = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0644)) < 0)
		return volume_explain_failure(error);
	if (fcntl(lock->fd, F_OFD_SETLK, &whole) == 0)
		return lock_file_is_ours(lock);
	descriptor_close(&lock->fd);
	if (errno == EAGAIN || errno == EACCES)
		return 0;
	return buffer_line(error, "cannot lock %s: %m", lock->path);
}

void lock_file_break(const struct lock_file *lock)
{
	unlink(lock->path);
}

/* An NFS client asks its server about a name when that is opened, and not for a stat(). */
bool lock_file_is_ours(struct lock_file *lock)
{
	AUTO_CLOSE int named = lock->fd >= 0 ? open(lock->path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat ours, theirs;

	if (named >= 0 && fstat(lock->fd, &ours) == 0 && fstat(named, &theirs) == 0 &&
	    ours.st_ino == theirs.st_ino)
		return true;
	lock_file_release(lock);
	return false;
}

/* It writes in place, since a new file would have no lock. */
int lock_file_write(struct lock_file *lock, const struct buffer *record)
{
	if (buffer_equal(record, &lock->written))
		return 0;
	if (pwrite(lock->fd, record->data, record->length, 0) != (ssize_t)record->length ||
	    ftruncate(lock->fd, (off_t)record->length) < 0 || fdatasync(lock->fd) < 0)
		return -1;
	buffer_copy(&lock->written, record);
	return 0;
}

/* A child that was forked meanwhile has the same open file, so closing it would not do. */
void lock_file_release(struct lock_file *lock)
{
	if (lock->fd >= 0)
		fcntl(lock->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
	descriptor_close(&lock->fd);
	buffer_free(&lock->written);
}
