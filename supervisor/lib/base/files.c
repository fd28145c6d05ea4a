/* Whole files and directory trees. */
#include "lib/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read_fd(int fd, struct buffer *content)
{
	char chunk[4096];
	size_t total = 0;
	ssize_t length;

	while ((length = read(fd, chunk, sizeof(chunk))) > 0) {
		total += (size_t)length;
		if (total > FILE_SIZE_LIMIT) {
			errno = EFBIG;
			return -1;
		}
		buffer_append(content, chunk, (size_t)length);
	}
	return length < 0 ? -1 : 0;
}

int file_read(const char *path, struct buffer *content)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? -1 : file_read_fd(fd, content);
}

int file_read_in(const char *directory, const char *name, struct buffer *content)
{
	AUTO_FREE char *path = path_join(directory, name);

	return file_read(path, content);
}

char *file_read_line(const char *path)
{
	AUTO_BUFFER struct buffer content = {0};

	if (file_read(path, &content) < 0)
		return NULL;
	return string_copy_part(buffer_text(&content), strcspn(buffer_text(&content), "\r\n"));
}

char *file_read_line_in(const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);

	return file_read_line(path);
}

int file_write_fd(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written < 0)
			return -1;
		done += (size_t)written;
	}
	return 0;
}

static int create(const char *path, mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && fchmod(fd, mode) < 0)
		descriptor_close(&fd);
	return fd;
}

int file_write(const char *path, const void *bytes, size_t length, mode_t mode)
{
	AUTO_CLOSE int fd = create(path, mode);

	return fd < 0 ? -1 : file_write_fd(fd, bytes, length);
}

int file_write_text(const char *path, const char *text, mode_t mode)
{
	return file_write(path, text, strlen(text), mode);
}

int file_replace(const char *path, const struct buffer *content, mode_t mode)
{
	AUTO_FREE char *draft = string_format("%s.new", path);

	return file_write(draft, content->data, content->length, mode) < 0 ? -1
									   : rename(draft, path);
}

int file_send(const char *directory, const char *name, const char *text)
{
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? -1 : file_write_fd(fd, text, strlen(text));
}

int file_sync(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fsync(fd);
}

/* Containers that share a volume have the same pids, so the temporary file's name is random. */
int file_write_durably(const char *path, const void *bytes, size_t length, mode_t mode)
{
	AUTO_FREE char *draft = string_format("%s+draft.XXXXXX", path);
	AUTO_FREE char *parent = path_parent(path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	int cause;

	if (fd < 0)
		return -1;
	if (fchmod(fd, mode) == 0 && file_write_fd(fd, bytes, length) == 0 && fsync(fd) == 0 &&
	    rename(draft, path) == 0)
		return file_sync(parent);
	cause = errno;
	unlink(draft);
	errno = cause;
	return -1;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

int link_replace(const char *path, const char *target)
{
	AUTO_FREE char *draft = string_format("%s.new", path);

	unlink(draft);
	return symlink(target, draft) < 0 ? -1 : rename(draft, path);
}

char *link_read(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length < 0 ? NULL : string_copy_part(target, (size_t)length);
}

char *path_join(const char *directory, const char *name)
{
	size_t length = strlen(directory);

	return string_format("%s%s%s", directory,
			     length == 0 || directory[length - 1] == '/' ? "" : "/", name);
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (slash == NULL)
		return string_copy(".");
	return string_copy_part(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

int directory_make(const char *path, mode_t mode)
{
	AUTO_FREE char *parent = path_parent(path);

	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || strcmp(parent, path) == 0 || directory_make(parent, 0755) < 0)
		return -1;
	return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -1;
}

int directory_list(const char *path, struct list *names)
{
	DIR *directory = opendir(path);
	int cause;

	if (directory == NULL)
		return -1;
	/* Only errno tells a failed readdir() from the end of the directory. */
	for (const struct dirent *entry; errno = 0, (entry = readdir(directory)) != NULL;)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			list_add(names, entry->d_name);
	cause = errno;
	closedir(directory);
	list_sort(names);
	errno = cause;
	return cause == 0 ? 0 : -1;
}

static int list_below(const char *root, const char *prefix, struct list *paths)
{
	AUTO_FREE char *directory = path_join(root, prefix);
	AUTO_LIST struct list names = {0};

	if (directory_list(directory, &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *relative = path_join(prefix, names.items[i]);
		AUTO_FREE char *path = path_join(root, relative);
		struct stat status;

		if (lstat(path, &status) < 0)
			return -1;
		if (!S_ISDIR(status.st_mode))
			list_add(paths, relative);
		else if (list_below(root, relative, paths) < 0)
			return -1;
	}
	return 0;
}

int tree_list(const char *root, struct list *paths)
{
	int result = list_below(root, "", paths);

	list_sort(paths);
	return result;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

int tree_remove(const char *path)
{
	int result = nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);

	return result == 0 || errno == ENOENT ? 0 : -1;
}

static int lock_directory(const char *path, int operation)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, operation) < 0)
		descriptor_close(&fd);
	return fd;
}

int tree_lock(const char *path)
{
	return lock_directory(path, LOCK_SH);
}

int tree_remove_unless_locked(const char *path)
{
	AUTO_CLOSE int fd = lock_directory(path, LOCK_EX | LOCK_NB);

	return fd < 0 && errno == EWOULDBLOCK ? -1 : tree_remove(path);
}

static int copy_file(const char *from, const char *to, mode_t mode)
{
	AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int out = in < 0 ? -1 : create(to, mode);
	ssize_t sent = out < 0 ? -1 : 1;

	while (sent > 0)
		sent = sendfile(out, in, NULL, FILE_SIZE_LIMIT);
	return sent < 0 ? -1 : 0;
}

int tree_copy(const char *from, const char *to)
{
	AUTO_LIST struct list names = {0};
	struct stat status;

	if (lstat(from, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return 0;
	if (S_ISREG(status.st_mode) ? copy_file(from, to, status.st_mode & 0777) < 0
				    : directory_make(to, status.st_mode & 0777) < 0 ||
					      directory_list(from, &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *source = path_join(from, names.items[i]);
		AUTO_FREE char *target = path_join(to, names.items[i]);

		if (tree_copy(source, target) < 0)
			return -1;
	}
	return geteuid() == 0 ? chown(to, status.st_uid, status.st_gid) : 0;
}

int tree_sync(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : syncfs(fd);
}
