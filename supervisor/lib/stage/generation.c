/* A staged copy of a watch's files. */
#include "lib/stage/generation.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/account.h"
#include "lib/base/disk_space.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

enum { LINKS_TO_FOLLOW = 8, CHECK_SPACE = 256 << 10 };

char *generation_files(const char *directory)
{
	return path_join(directory, GENERATION_FILES);
}

char *generation_source(const char *directory, const char *layer)
{
	return string_format("%s/" GENERATION_SOURCE "/%s", directory, layer);
}

static int copy_files(const char *from, const char *to, bool with_metadata)
{
	AUTO_FILESET struct fileset set = {0};
	AUTO_FREE char *settings = path_join(to, SETTINGS_FILE);
	AUTO_FREE char *digest = path_join(to, DIGEST_FILE);

	if (fileset_read(&set, from) < 0 || fileset_write(&set, to) < 0)
		return -1;
	if (!with_metadata) {
		unlink(settings);
		unlink(digest);
	}
	return 0;
}

static int stage_sources(const char *directory, const char *current, const char *layer,
			 const struct snapshot *snapshot)
{
	AUTO_FREE char *sources = path_join(directory, GENERATION_SOURCE);
	AUTO_FREE char *own = path_join(sources, layer);
	AUTO_FREE char *digest = path_join(own, DIGEST_FILE);
	AUTO_FREE char *former = current != NULL ? path_join(current, GENERATION_SOURCE) : NULL;
	AUTO_LIST struct list layers = {0};

	if (tree_remove(directory) < 0 || directory_make(sources, 0700) < 0 ||
	    (former != NULL && directory_list(former, &layers) < 0))
		return -1;
	for (size_t i = 0; i < layers.count; i++) {
		AUTO_FREE char *from = path_join(former, layers.items[i]);
		AUTO_FREE char *to = path_join(sources, layers.items[i]);

		if (strcmp(layers.items[i], layer) != 0 && copy_files(from, to, true) < 0)
			return -1;
	}
	if (fileset_write(&snapshot->set, own) < 0)
		return -1;
	return file_write_text(digest, snapshot->digest, 0600);
}

int generation_stage(const char *directory, const char *current, const struct watch_spec *base,
		     const struct watch_spec *layer, const struct snapshot *snapshot,
		     struct buffer *error)
{
	AUTO_FREE char *source = generation_source(directory, base->entry.name);
	AUTO_FREE char *files = generation_files(directory);
	AUTO_FREE char *notes = path_join(directory, GENERATION_NOTES);

	if (stage_sources(directory, current, layer->entry.name, snapshot) < 0 ||
	    copy_files(source, files, false) < 0 || directory_make(notes, 0755) < 0)
		return buffer_line(error, "cannot stage the files in %s: %m", directory);
	return generation_seal(directory, base, error);
}

int generation_check_space(const char *directory, struct buffer *error)
{
	AUTO_LIST struct list paths = {0};

	tree_list(directory, &paths);
	return disk_space_check(paths_runtime(), CHECK_SPACE + disk_space_taken(directory, &paths),
				error);
}

/* Modes on a mount come from the kubelet or a umask, so only the rules and the content count. */
static mode_t mode_for(const struct file_spec *rule, int fd)
{
	mode_t mode = rule->secret ? 0600 : 0644;
	char start[4];

	if (rule->mode != 0)
		return (mode_t)rule->mode;
	if (read(fd, start, sizeof(start)) == (ssize_t)sizeof(start) &&
	    (memcmp(start, "#!", 2) == 0 || memcmp(start, "\177ELF", 4) == 0))
		mode |= (mode & 0444) >> 2;
	return mode;
}

int generation_seal(const char *directory, const struct watch_spec *base, struct buffer *error)
{
	AUTO_FREE char *files = generation_files(directory);
	AUTO_LIST struct list paths = {0};
	struct account owner = {geteuid(), getegid()};
	const char *owner_name = NULL;

	if (tree_list(files, &paths) < 0)
		return buffer_line(error, "cannot read %s: %m", files);
	FOR_EACH(const char, name, &paths) {
		const struct file_spec rule = watch_spec_rule(base, name);
		AUTO_FREE char *path = path_join(files, name);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		if (rule.user != owner_name && account_find(rule.user, &owner, error) < 0)
			return -1;
		owner_name = rule.user;
		if (fd < 0 || fchmod(fd, mode_for(&rule, fd)) < 0 ||
		    fchown(fd, owner.uid, owner.gid) < 0)
			return buffer_line(error, "cannot set the owner and mode of %s: %m", name);
	}
	return 0;
}

static bool is_our_link(const char *target)
{
	return strstr(target, "/watch/") != NULL && text_ends(target, "/" GENERATION_FILES);
}

/* On a read-only root, `to` is a link in the image, so the link to swap is at its target. */
static char *swap_point(const struct watch_spec *base)
{
	char *path = string_copy(base->to);

	for (int i = 0; i < LINKS_TO_FOLLOW; i++) {
		AUTO_FREE char *target = link_read(path);
		AUTO_FREE char *parent = path_parent(path);

		if (target == NULL || is_our_link(target))
			break;
		free(path);
		path = target[0] == '/' ? string_copy(target) : path_join(parent, target);
	}
	return path;
}

int generation_check_destination(const struct watch_spec *base, struct buffer *error)
{
	AUTO_FREE char *point = base->to != NULL ? swap_point(base) : NULL;
	struct stat status;

	if (point == NULL || lstat(point, &status) < 0 || S_ISLNK(status.st_mode) ||
	    rmdir(point) == 0)
		return 0;
	return buffer_line(error,
			   "%s is a mount or has files of its own, but the checked copy has to go "
			   "there; mount the files at %s instead",
			   base->to, base->from.count > 0 ? base->from.items[0] : "another path");
}

int generation_swap(const char *directory, const struct watch_spec *base, struct buffer *error)
{
	AUTO_FREE char *files = generation_files(directory);
	AUTO_FREE char *point = NULL;
	AUTO_FREE char *parent = NULL;

	if (base->to == NULL)
		return 0;
	if (generation_check_destination(base, error) < 0)
		return -1;
	point = swap_point(base);
	parent = path_parent(point);
	if (directory_make(parent, 0755) < 0 || link_replace(point, files) < 0)
		return buffer_line(error, "cannot make the link %s: %m", point);
	return 0;
}

void generation_withdraw(const struct watch_spec *base)
{
	AUTO_FREE char *point = base->to != NULL ? swap_point(base) : NULL;
	AUTO_FREE char *target = point != NULL ? link_read(point) : NULL;

	if (target != NULL && is_our_link(target))
		unlink(point);
}

void generation_digest(const char *directory, const char *layer, char digest[DIGEST_SIZE])
{
	AUTO_FREE char *source = generation_source(directory, layer);
	AUTO_FREE char *path = path_join(source, DIGEST_FILE);
	AUTO_FREE char *line = file_read_line(path);

	if (line != NULL)
		snprintf(digest, DIGEST_SIZE, "%s", line);
	else
		fileset_digest(&(struct fileset){0}, false, digest);
}

bool generation_has_files(const char *directory)
{
	AUTO_FREE char *files = generation_files(directory);
	AUTO_LIST struct list names = {0};

	return directory_list(files, &names) == 0 && names.count > 0;
}

static void add_differences(const struct fileset *a, const struct fileset *b, struct list *paths)
{
	for (size_t i = 0; i < a->count; i++) {
		const struct file *other = fileset_find(b, a->files[i].path);

		if (other == NULL || !buffer_equal(&other->content, &a->files[i].content))
			list_add(paths, a->files[i].path);
	}
	for (size_t i = 0; i < b->count; i++)
		if (fileset_find(a, b->files[i].path) == NULL &&
		    strcmp(b->files[i].path, DIGEST_FILE) != 0)
			list_add(paths, b->files[i].path);
}

bool generation_same_files(const char *directory, const char *other)
{
	AUTO_FREE char *ours = generation_files(directory);
	AUTO_FREE char *theirs = generation_files(other);
	AUTO_FILESET struct fileset a = {0};
	AUTO_FILESET struct fileset b = {0};
	AUTO_LIST struct list paths = {0};

	if (fileset_read(&a, ours) < 0 || fileset_read(&b, theirs) < 0)
		return false;
	add_differences(&a, &b, &paths);
	return paths.count == 0;
}

void generation_changes(const char *directory, const char *layer, const struct fileset *fresh,
			struct list *paths)
{
	AUTO_FREE char *source = generation_source(directory, layer);
	AUTO_FILESET struct fileset former = {0};

	fileset_read(&former, source);
	add_differences(fresh, &former, paths);
}

void generation_environment(const char *candidate, const char *current,
			    const struct watch_spec *base, const char *layer, const char *role,
			    struct list *settings)
{
	pairs_format(&base->env, settings);
	list_adopt(settings, string_format(candidate != NULL ? ENV_CANDIDATE "=%s/" GENERATION_FILES
							     : ENV_CANDIDATE "=",
					   candidate));
	list_adopt(settings, string_format(current != NULL ? ENV_CURRENT "=%s/" GENERATION_FILES
							   : ENV_CURRENT "=",
					   current));
	list_adopt(settings, string_format(ENV_WATCH "=%s", layer));
	list_adopt(settings, string_format(ENV_ROLE "=%s", role));
}

void generation_tidy_output(const char *directory, struct buffer *output)
{
	AUTO_FREE char *prefix = string_format("%s/" GENERATION_FILES "/", directory);

	buffer_remove(output, prefix);
}
