/* The last good generation of a watch, as one file, so that one rename replaces it. */
#include "lib/stage/store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

enum { ABANDONED_AFTER_S = 60 };

char *store_path(const char *role, const char *watch, enum store_slot slot)
{
	return string_format("%s/generations/%s/%s%s", paths_store(), role, watch,
			     slot == STORE_FALLBACK ? "+fallback" : "");
}

/* The archive ends with its checksum and a newline. */
static void note_stamp(const char *generation, const struct buffer *archive)
{
	AUTO_FREE char *path = path_join(generation, STORE_STAMP_NOTE);
	AUTO_FREE char *notes = path_parent(path);

	directory_make(notes, 0755);
	file_write(path, archive->data + archive->length - DIGEST_SIZE, DIGEST_SIZE, 0644);
}

/* path is "files/NAME", "notes/NAME" or "source/LAYER/NAME". */
static bool is_secret(const struct watch_spec *base, const struct file *file)
{
	const char *path = file->path;
	const char *name = strchr(path, '/');

	if (name != NULL && text_starts(path, GENERATION_SOURCE "/"))
		name = strchr(name + 1, '/');
	return name != NULL && strcmp(name + 1, DIGEST_FILE) != 0 &&
	       watch_spec_holds_secret(base, name + 1, &file->content);
}

static int pack(const struct watch_spec *base, const char *generation, struct buffer *archive)
{
	AUTO_FILESET struct fileset all = {0};
	AUTO_FILESET struct fileset kept = {0};
	char digest[DIGEST_SIZE];

	if (fileset_read(&all, generation) < 0)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		const struct file *file = &all.files[i];

		if (is_secret(base, file) || text_equal(file->path, STORE_STAMP_NOTE))
			continue;
		buffer_append(&fileset_add(&kept, file->path)->content, file->content.data,
			      file->content.length);
		buffer_printf(archive, "%zu %zu %s\n", strlen(file->path), file->content.length,
			      file->path);
		buffer_append(archive, file->content.data, file->content.length);
		buffer_add(archive, "\n");
	}
	fileset_digest(&kept, false, digest);
	buffer_printf(archive, "sha256 %s\n", digest);
	return 0;
}

int store_save(const char *role, const struct watch_spec *base, enum store_slot slot,
	       const char *generation, struct buffer *error)
{
	AUTO_FREE char *path = store_path(role, base->entry.name, slot);
	AUTO_FREE char *parent = path_parent(path);
	AUTO_BUFFER struct buffer archive = {0};

	if (volume_prepare(error) < 0)
		return -1;
	if (pack(base, generation, &archive) < 0)
		return buffer_line(error, "cannot read %s: %m", generation);
	if (archive.length > FILE_SIZE_LIMIT)
		return buffer_line(error, "the files are too large to store: the limit is 16 MiB");
	if (directory_make(parent, 0755) < 0 ||
	    file_write_durably(path, archive.data, archive.length, 0600) < 0)
		return buffer_line(error, "cannot write %s as uid %u: %m", path, geteuid());
	note_stamp(generation, &archive);
	return 0;
}

static bool is_safe_path(const char *path)
{
	return path[0] != '/' && !text_starts(path, "../") && strstr(path, "/../") == NULL;
}

static bool unpack(const struct buffer *archive, struct fileset *set)
{
	const char *at = buffer_text(archive), *end = at + archive->length;
	char digest[DIGEST_SIZE];
	AUTO_FREE char *trailer = NULL;

	while (at < end && !text_starts(at, "sha256 ")) {
		char *name;
		size_t name_length = strtoul(at, &name, 10), length = strtoul(name, &name, 10);
		AUTO_FREE char *path = NULL;

		if (name_length > FILE_SIZE_LIMIT || length > FILE_SIZE_LIMIT ||
		    name_length + length + 3 > (size_t)(end - name))
			return false;
		path = string_copy_part(name + 1, name_length);
		if (!is_safe_path(path))
			return false;
		buffer_append(&fileset_add(set, path)->content, name + name_length + 2, length);
		at = name + name_length + length + 3;
	}
	fileset_digest(set, false, digest);
	trailer = string_format("sha256 %s\n", digest);
	return strcmp(at, trailer) == 0;
}

int store_load(const char *role, const char *watch, enum store_slot slot, const char *generation,
	       struct buffer *error)
{
	AUTO_FREE char *path = store_path(role, watch, slot);
	AUTO_FREE char *aside = string_format("%s+damaged", path);
	AUTO_FREE char *files = path_join(generation, GENERATION_FILES);
	AUTO_FREE char *sources = path_join(generation, GENERATION_SOURCE);
	AUTO_BUFFER struct buffer archive = {0};
	AUTO_FILESET struct fileset set = {0};

	if (volume_check_format(error) < 0)
		return -1;
	if (file_read(path, &archive) < 0)
		return errno == ENOENT || errno == ENOTDIR
			       ? 0
			       : buffer_line(error, "cannot read %s as uid %u: %m", path,
					     geteuid());
	if (!unpack(&archive, &set)) {
		rename(path, aside);
		return buffer_line(error, "%s is damaged, and is now %s", path, aside);
	}
	if (directory_make(sources, 0700) < 0 || directory_make(files, 0755) < 0 ||
	    fileset_write(&set, generation) < 0)
		return buffer_line(error, "cannot unpack %s: %m", path);
	note_stamp(generation, &archive);
	return 1;
}

void store_forget(const char *role, const char *watch, enum store_slot slot)
{
	AUTO_FREE char *path = store_path(role, watch, slot);
	AUTO_FREE char *parent = path_parent(path);

	if (unlink(path) == 0)
		file_sync(parent);
}

/* A recent draft may belong to another container that shares this volume. */
static void remove_drafts(const char *directory)
{
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);
		struct stat status;

		if (strstr(names.items[i], "+draft.") != NULL && lstat(path, &status) == 0 &&
		    time(NULL) - status.st_mtime > ABANDONED_AFTER_S)
			unlink(path);
	}
}

void store_sweep(const char *role)
{
	AUTO_FREE char *generations = string_format("%s/generations/%s", paths_store(), role);
	AUTO_BUFFER struct buffer ignored = {0};

	if (volume_check_format(&ignored) < 0)
		return;
	remove_drafts(paths_store());
	remove_drafts(generations);
}
