/* One consistent reading of a watch's mounts. */
#include "lib/stage/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

enum {
	FILE_COUNT_LIMIT = 10000,
	ENTRY_LIMIT = 20000,
	TOTAL_SIZE_LIMIT = 64 << 20,
	DEPTH_LIMIT = 16
};

struct reading {
	struct snapshot *snapshot;
	const struct snapshot_events *events;
	const struct list *only;
	const char *mount; /* with its links resolved */
	bool atomic;	   /* inside a kubelet's ..data */
	size_t entries, bytes;
};

bool snapshot_ignores(const char *name)
{
	static const char *const patterns[] = {
		"..*",	     "*~",    ".*.sw?",	   ".#*",	  "#*#",	 "4913",
		"*.bak",     "*.tmp", "*.swp",	   ".*.kate-swp", "*___jb_*___", ".goutputstream-*",
		".nfs????*", ".git",  ".DS_Store", "lost+found",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

static int subscribe(const struct reading *reading, const char *directory, const char *prefix)
{
	const struct snapshot_events *events = reading->events;

	if (events == NULL || reading->atomic)
		return -1;
	return events->subscribe(events->inotify, directory, prefix, &reading->snapshot->record);
}

/* The nearest parent that exists tells us when the path appears or is replaced. */
static void subscribe_parent(const struct reading *reading, const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	if (!file_exists(parent) && strcmp(parent, path) != 0)
		subscribe_parent(reading, parent);
	subscribe(reading, parent, path_name(path));
}

static enum snapshot_result read_error(const struct reading *reading, const char *path)
{
	bool vanished = errno == ENOENT || errno == ESTALE;

	if (errno == EFBIG)
		buffer_line(&reading->snapshot->error, "%s is larger than the limit of 16 MiB",
			    path);
	else
		buffer_line(&reading->snapshot->error, "cannot read %s as uid %u: %m", path,
			    geteuid());
	return vanished ? SNAPSHOT_UNSTEADY : SNAPSHOT_BAD;
}

static enum snapshot_result refuse(const struct reading *reading, const char *path, const char *why)
{
	buffer_line(&reading->snapshot->error, "%s %s", path, why);
	return SNAPSHOT_BAD;
}

/* The kernel grants a read lease only while nobody has the file open for writing. That is exact,
 * but only the owner may ask, and a network file system may refuse a lease for other reasons. */
static bool has_writer(const struct reading *reading, int fd, int descriptor, const char *path,
		       bool empty)
{
	struct statfs system;

	signal(SIGIO, SIG_IGN);
	if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
		fcntl(fd, F_SETLEASE, F_UNLCK);
		return false;
	}
	if (errno == EAGAIN && fstatfs(fd, &system) == 0 &&
	    (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
	     system.f_type == BTRFS_SUPER_MAGIC || system.f_type == TMPFS_MAGIC ||
	     system.f_type == OVERLAYFS_SUPER_MAGIC))
		return true;
	return reading->events != NULL &&
	       reading->events->saw_writer(reading->events->inotify, descriptor, path_name(path),
					   empty);
}

static enum snapshot_result read_file(struct reading *reading, const char *path,
				      const char *relative, int descriptor)
{
	struct snapshot *snapshot = reading->snapshot;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct statx before, after;
	struct file *file;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &before) < 0)
		return read_error(reading, path);
	if ((before.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
		AUTO_FREE char *warning =
			string_format("%s is a single-file (subPath) mount, which never gets "
				      "updates; mount its directory instead",
				      path);

		record_put(&snapshot->record, "warning", warning);
	}
	if (!reading->atomic && has_writer(reading, fd, descriptor, path, before.stx_size == 0)) {
		buffer_line(&snapshot->error, "%s is still open for writing", path);
		return SNAPSHOT_BUSY;
	}
	file = fileset_add(&snapshot->set, relative);
	if (file_read_fd(fd, &file->content) < 0 ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &after) < 0)
		return read_error(reading, path);
	snapshot->plain |= !reading->atomic;
	reading->bytes += file->content.length;
	if (snapshot->set.count > FILE_COUNT_LIMIT || reading->bytes > TOTAL_SIZE_LIMIT)
		return refuse(reading, reading->mount, "has more than 10,000 files or 64 MiB");
	return before.stx_size == after.stx_size &&
			       before.stx_mtime.tv_sec == after.stx_mtime.tv_sec &&
			       before.stx_mtime.tv_nsec == after.stx_mtime.tv_nsec
		       ? SNAPSHOT_TAKEN
		       : SNAPSHOT_UNSTEADY;
}

static enum snapshot_result read_directory(struct reading *reading, const char *directory,
					   const char *relative, int depth);

static enum snapshot_result read_entry(struct reading *reading, const char *path,
				       const char *relative, int descriptor, int depth)
{
	AUTO_FREE char *target = link_read(path);
	struct stat status;

	if (++reading->entries > ENTRY_LIMIT)
		return refuse(reading, reading->mount, "has more than 20,000 entries");
	/* Skip the kubelet's link for a key: read_committed() reads its file through ..data. */
	if (target != NULL && text_starts(target, "..data/"))
		return SNAPSHOT_TAKEN;
	if (target != NULL) {
		AUTO_FREE char *real = realpath(path, NULL);
		AUTO_FREE char *inside = path_join(reading->mount, "");

		if (real == NULL)
			return refuse(reading, path, "is a link that leads nowhere");
		if (!text_starts(real, inside))
			return refuse(reading, path, "is a link that leaves its mount");
	}
	if (stat(path, &status) < 0)
		return read_error(reading, path);
	if (S_ISDIR(status.st_mode))
		return read_directory(reading, path, relative, depth + 1);
	if (!S_ISREG(status.st_mode))
		return refuse(reading, path, "is not a regular file");
	return read_file(reading, path, relative, descriptor);
}

/* The kubelet deletes the old directory right after a commit, so read the link again. */
static enum snapshot_result read_committed(struct reading *reading, const char *directory,
					   const char *relative, int depth)
{
	AUTO_FREE char *link = path_join(directory, "..data");
	AUTO_FREE char *before = link_read(link);
	AUTO_FREE char *resolved = NULL;
	AUTO_FREE char *after = NULL;
	enum snapshot_result result;

	if (before == NULL || reading->atomic)
		return SNAPSHOT_TAKEN;
	resolved = path_join(directory, before);
	if (strchr(before, '/') != NULL || strcmp(before, "..") == 0 ||
	    readlink(resolved, &(char){0}, 1) >= 0)
		return refuse(reading, link, "is a link that leaves its mount");
	reading->atomic = true;
	result = read_directory(reading, resolved, relative, depth);
	reading->atomic = false;
	after = link_read(link);
	return text_equal(before, after) ? result : SNAPSHOT_UNSTEADY;
}

static enum snapshot_result read_directory(struct reading *reading, const char *directory,
					   const char *relative, int depth)
{
	int descriptor = subscribe(reading, directory, "");
	AUTO_LIST struct list names = {0};
	enum snapshot_result result;

	if (depth > DEPTH_LIMIT)
		return refuse(reading, directory, "is nested more than 16 directories deep");
	if (directory_list(directory, &names) < 0)
		return read_error(reading, directory);
	result = read_committed(reading, directory, relative, depth);
	for (size_t i = 0; i < names.count && result == SNAPSHOT_TAKEN; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);
		AUTO_FREE char *below = path_join(relative, names.items[i]);

		if ((reading->atomic || !snapshot_ignores(names.items[i])) &&
		    (reading->only->count == 0 || list_has(reading->only, below)))
			result = read_entry(reading, path, below, descriptor, depth);
	}
	return result;
}

static enum snapshot_result read_mount(struct reading *reading, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *parent = path_parent(path);
	enum snapshot_result result;
	struct stat status;

	if (real == NULL || stat(real, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR ? SNAPSHOT_TAKEN
							   : read_error(reading, path);
	reading->mount = real;
	if (S_ISDIR(status.st_mode))
		result = read_directory(reading, path, "", 0);
	else if (S_ISREG(status.st_mode))
		result = read_file(reading, path, path_name(path), subscribe(reading, parent, ""));
	else
		result = refuse(reading, path, "is not a directory");
	reading->mount = NULL;
	return result;
}

/* DIRECTORY itself, and each volume in DIRECTORY.d. */
static enum snapshot_result read_source(struct reading *reading, const char *declared,
					const char *config_root)
{
	AUTO_FREE char *path = paths_rebase(declared, config_root);
	AUTO_FREE char *volumes = NULL;
	AUTO_LIST struct list names = {0};
	enum snapshot_result result;

	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	volumes = string_format("%s.d", path);
	subscribe_parent(reading, path);
	subscribe(reading, volumes, "");
	result = read_mount(reading, path);
	directory_list(volumes, &names);
	for (size_t i = 0; i < names.count && result == SNAPSHOT_TAKEN; i++) {
		AUTO_FREE char *volume = path_join(volumes, names.items[i]);

		if (!snapshot_ignores(names.items[i]))
			result = read_mount(reading, volume);
	}
	return result;
}

static enum snapshot_result merge_duplicates(struct snapshot *snapshot)
{
	struct fileset *set = &snapshot->set;
	size_t kept = 0;

	fileset_sort(set);
	for (size_t i = 0; i < set->count; i++) {
		struct file *file = &set->files[i];

		if (kept == 0 || strcmp(set->files[kept - 1].path, file->path) != 0) {
			set->files[kept++] = *file;
			continue;
		}
		if (!buffer_equal(&set->files[kept - 1].content, &file->content))
			buffer_line(
				&snapshot->error,
				"%s is in two of the merged volumes, and they differ; rename one",
				file->path);
		free(file->path);
		buffer_free(&file->content);
	}
	set->count = kept;
	return snapshot->error.length > 0 ? SNAPSHOT_BAD : SNAPSHOT_TAKEN;
}

enum snapshot_result snapshot_take(struct snapshot *snapshot, const struct watch_spec *watch,
				   const char *config_root, const struct snapshot_events *events)
{
	struct reading reading = {.snapshot = snapshot, .events = events, .only = &watch->only};
	enum snapshot_result result = SNAPSHOT_TAKEN;
	bool secret = false;

	for (size_t i = 0; i < watch->from.count && result == SNAPSHOT_TAKEN; i++)
		result = read_source(&reading, watch->from.items[i], config_root);
	if (result != SNAPSHOT_TAKEN)
		return result;
	if (watch->settings_json != NULL)
		buffer_add(&fileset_add(&snapshot->set, SETTINGS_FILE)->content,
			   watch->settings_json);
	result = merge_duplicates(snapshot);
	for (size_t i = 0; i < snapshot->set.count; i++)
		secret |= watch_spec_holds_secret(watch, snapshot->set.files[i].path,
						  &snapshot->set.files[i].content);
	fileset_digest(&snapshot->set, secret, snapshot->digest);
	return result;
}

void snapshot_free(struct snapshot *snapshot)
{
	fileset_free(&snapshot->set);
	buffer_free(&snapshot->record);
	buffer_free(&snapshot->error);
}
