/* Files held in memory. */
#include "lib/base/fileset.h"

#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "lib/base/files.h"

enum { KEY_SIZE = 16 };

struct file *fileset_add(struct fileset *set, const char *path)
{
	struct file *file = ARRAY_PUSH(set->files, set->count);

	file->path = string_copy(path);
	return file;
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

void fileset_sort(struct fileset *set)
{
	if (set->count > 1)
		qsort(set->files, set->count, sizeof(struct file), compare);
}

const struct file *fileset_find(const struct fileset *set, const char *path)
{
	const struct file key = {.path = (char *)path};

	return set->count > 0 ? bsearch(&key, set->files, set->count, sizeof(key), compare) : NULL;
}

int fileset_read(struct fileset *set, const char *directory)
{
	AUTO_LIST struct list paths = {0};

	if (tree_list(directory, &paths) < 0)
		return -1;
	FOR_EACH(const char, path, &paths)
		if (file_read_in(directory, path, &fileset_add(set, path)->content) < 0)
			return -1;
	fileset_sort(set);
	return 0;
}

int fileset_write(const struct fileset *set, const char *directory)
{
	if (directory_make(directory, 0755) < 0)
		return -1;
	for (size_t i = 0; i < set->count; i++) {
		const struct file *file = &set->files[i];
		AUTO_FREE char *path = path_join(directory, file->path);
		AUTO_FREE char *parent = path_parent(path);

		if ((strchr(file->path, '/') != NULL && directory_make(parent, 0755) < 0) ||
		    file_write(path, file->content.data, file->content.length, 0600) < 0)
			return -1;
	}
	return 0;
}

/* The key is the random bytes that the kernel gives each program, which forks share. */
void fileset_digest(const struct fileset *set, bool keyed, char digest[DIGEST_SIZE])
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const uint8_t *key = (const uint8_t *)getauxval(AT_RANDOM);
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, key, keyed ? KEY_SIZE : 0);
	for (size_t i = 0; i < set->count; i++) {
		const struct file *file = &set->files[i];
		AUTO_FREE char *head = string_format("%zu %zu %s", strlen(file->path),
						     file->content.length, file->path);

		SHA256Update(&context, (const uint8_t *)head, strlen(head));
		SHA256Update(&context, (const uint8_t *)buffer_text(&file->content),
			     file->content.length);
	}
	SHA256End(&context, digest);
}

void fileset_free(struct fileset *set)
{
	for (size_t i = 0; i < set->count; i++) {
		free(set->files[i].path);
		buffer_free(&set->files[i].content);
	}
	free(set->files);
	*set = (struct fileset){0};
}
