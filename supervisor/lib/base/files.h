/* Whole files and directory trees. Each int function returns 0, or -1 with errno set. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

enum { FILE_SIZE_LIMIT = 16 << 20 };

/* Appends to content. More than FILE_SIZE_LIMIT bytes is EFBIG. */
int file_read(const char *path, struct buffer *content);
int file_read_in(const char *directory, const char *name, struct buffer *content);
int file_read_fd(int fd, struct buffer *content);
/* The first line of a file, which the caller frees, or NULL. */
char *file_read_line(const char *path);
char *file_read_line_in(const char *directory, const char *name);
int file_write_fd(int fd, const void *bytes, size_t length);
/* Creates or overwrites, with exactly this mode. */
int file_write(const char *path, const void *bytes, size_t length, mode_t mode);
int file_write_text(const char *path, const char *text, mode_t mode);
/* Replaces in one step, by way of PATH.new. It is for a file that has only one writer. */
int file_replace(const char *path, const struct buffer *content, mode_t mode);
/* Writes to a FIFO or a control file that exists, and does not wait for a reader. */
int file_send(const char *directory, const char *name, const char *text);
/* Replaces in one step that survives a power cut. */
int file_write_durably(const char *path, const void *bytes, size_t length, mode_t mode);
int file_sync(const char *path);
bool file_exists(const char *path);
/* Points a symbolic link at target in one step. */
int link_replace(const char *path, const char *target);
/* The caller frees these; link_read() gives NULL for what is not a link. */
char *link_read(const char *path);
char *path_join(const char *directory, const char *name);
char *path_parent(const char *path);
const char *path_name(const char *path);

/* Makes the directory and its missing parents. */
int directory_make(const char *path, mode_t mode);
/* Adds the entries' names, sorted, without "." and "..". */
int directory_list(const char *path, struct list *names);
/* Adds the relative path of every file below root, sorted. */
int tree_list(const char *root, struct list *paths);
/* Removes a file or a tree; one that is not there is no error. */
int tree_remove(const char *path);
/* Takes a shared lock on a directory. Returns a descriptor, which the caller closes to unlock. */
int tree_lock(const char *path);
/* Like tree_remove(), but fails at once with EWOULDBLOCK while anyone holds tree_lock(). */
int tree_remove_unless_locked(const char *path);
/* Copies directories and regular files with their modes and, as root, their owners. */
int tree_copy(const char *from, const char *to);
/* Waits until the whole file system that has this path is on disk. */
int tree_sync(const char *path);
