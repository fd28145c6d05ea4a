/* Unpacking a tar archive that is not trusted. GNU tar itself refuses a name with "..", strips a
 * leading "/", and makes symbolic links last, so nothing is written outside the directory. */
#include "hook/plan/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { UNPACK_TIMEOUT_MS = 20000 };

int archive_read(struct buffer *archive, struct buffer *error)
{
	if (isatty(STDIN_FILENO))
		return buffer_line(error, "standard input is a terminal; pipe a tar archive in");
	if (file_read_fd(STDIN_FILENO, archive) < 0)
		return errno == EFBIG
			       ? buffer_line(error,
					     "the archive is larger than the limit of 16 MiB")
			       : buffer_line(error, "cannot read standard input: %m");
	if (archive->length == 0)
		return buffer_line(error,
				   "standard input is empty; pipe a tar archive in, and give "
				   "kubectl exec or docker exec the option -i");
	return 0;
}

/* tar does not decompress its standard input, so the archive's size bounds that of the files,
 * except for sparse ones. */
static _Noreturn void become_tar(const struct buffer *archive, const char *directory)
{
	const char *argv[] = {
		"tar", "-xf",	  "-", "--no-same-owner", "--no-same-permissions", "--touch",
		"-C",  directory, NULL};
	const struct rlimit size = {FILE_SIZE_LIMIT, FILE_SIZE_LIMIT};
	int fd = memfd_create("archive", MFD_CLOEXEC);

	if (fd < 0 || file_write_fd(fd, archive->data, archive->length) < 0 ||
	    lseek(fd, 0, SEEK_SET) < 0 || dup2(fd, STDIN_FILENO) < 0 ||
	    setrlimit(RLIMIT_FSIZE, &size) < 0)
		_exit(EXIT_FAILURE);
	unsetenv("TAR_OPTIONS");
	program_exec((char *const *)argv);
}

/* The archive's modes might keep its owner from reading or removing the tree. */
static void reset_modes(const char *path)
{
	AUTO_LIST struct list names = {0};
	struct stat status;

	if (lstat(path, &status) < 0 || S_ISLNK(status.st_mode))
		return;
	chmod(path, S_ISDIR(status.st_mode) ? 0700 : 0600);
	if (S_ISDIR(status.st_mode))
		directory_list(path, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *below = path_join(path, names.items[i]);

		reset_modes(below);
	}
}

static int check_entries(const char *directory, struct buffer *error)
{
	AUTO_FREE char *root = realpath(directory, NULL);
	AUTO_FREE char *inside = root != NULL ? path_join(root, "") : NULL;
	AUTO_LIST struct list paths = {0};

	if (root == NULL || tree_list(root, &paths) < 0)
		return buffer_line(error, "cannot read the unpacked archive: %m");
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_FREE char *path = path_join(root, paths.items[i]);
		AUTO_FREE char *real = realpath(path, NULL);
		struct stat status;

		if (real == NULL || !text_starts(real, inside))
			return buffer_line(error, "%s is a link that leaves the archive",
					   paths.items[i]);
		if (stat(real, &status) < 0 ||
		    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
			return buffer_line(error, "%s in the archive is not a regular file",
					   paths.items[i]);
	}
	return 0;
}

int archive_unpack(const struct buffer *archive, const char *directory, struct buffer *error)
{
	AUTO_FREE char *parent = path_parent(directory);
	AUTO_CHILD struct child child = CHILD_NONE;
	int code;

	/* The archive may set the mode of the directory itself, but not that of its parent. */
	if (mkdir(parent, 0700) < 0 || mkdir(directory, 0700) < 0)
		return buffer_line(error, "cannot make %s: %m", directory);
	if (child_fork(&child, UNPACK_TIMEOUT_MS))
		become_tar(archive, directory);
	code = child_wait(&child);
	reset_modes(directory);
	if (code != 0)
		return buffer_line(
			error,
			"cannot unpack standard input as an uncompressed tar archive: %.500s",
			child.output.length > 0 ? child.output.data
						: "a file is too large, or tar was killed");
	return check_entries(directory, error);
}
