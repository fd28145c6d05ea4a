/* Where the cgroup trees are mounted, and where a process is in them. */
#include "hook/common/cgroup_mounts.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

/* "ID PARENT DEVICE TOP POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS" */
static void add_mount(struct cgroup_mounts *mounts, const char *line)
{
	const char *tail = strstr(line, " - cgroup");
	AUTO_LIST struct list fields = {0};

	if (tail == NULL)
		return;
	list_split(&fields, line, " ");
	if (fields.count < 9)
		return;
	*ARRAY_PUSH(mounts->items, mounts->count) = (struct cgroup_mount){
		.point = string_format("%s%s", mounts->root, fields.items[4]),
		.top = string_copy(fields.items[3]),
		.options = string_copy(fields.items[fields.count - 1]),
		.unified = text_starts(tail, " - cgroup2 "),
	};
}

static void read_lines(const char *root, const char *process, const char *name, struct list *lines)
{
	AUTO_FREE char *path = string_format("%s/proc/%s/%s", root, process, name);
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	list_split(lines, buffer_text(&text), "\n");
}

void cgroup_mounts_read(struct cgroup_mounts *mounts, const char *root)
{
	AUTO_LIST struct list lines = {0};

	mounts->root = root;
	read_lines(root, "self", "mountinfo", &lines);
	for (size_t i = 0; i < lines.count; i++)
		add_mount(mounts, lines.items[i]);
}

/* The path of an "ID:CONTROLLERS:PATH" line, if the line is about this tree. */
static const char *path_in(const struct cgroup_mount *mount, const char *line)
{
	const char *controllers = strchr(line, ':');
	const char *path = controllers != NULL ? strchr(++controllers, ':') : NULL;
	AUTO_LIST struct list options = {0};
	AUTO_FREE char *first = NULL;

	if (path == NULL)
		return NULL;
	first = string_copy_part(controllers, strcspn(controllers, ",:"));
	list_split(&options, mount->options, ",");
	return (mount->unified ? *first == '\0' : list_has(&options, first)) ? path + 1 : NULL;
}

bool cgroup_mounts_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return text_starts(path, directory) && (path[length] == '\0' || path[length] == '/');
}

char *cgroup_mounts_locate(const struct cgroup_mounts *mounts, const struct cgroup_mount *mount,
			   const char *process)
{
	const char *top = strcmp(mount->top, "/") == 0 ? "" : mount->top;
	AUTO_LIST struct list lines = {0};

	read_lines(mounts->root, process, "cgroup", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *path = path_in(mount, lines.items[i]);

		/* A cgroup outside our namespace is shown as "/../name". */
		if (path == NULL || cgroup_mounts_within(path, "/..") ||
		    !cgroup_mounts_within(path, top))
			continue;
		path += strlen(top);
		return string_format("%s%s", mount->point, strcmp(path, "/") == 0 ? "" : path);
	}
	return NULL;
}

void cgroup_mounts_free(struct cgroup_mounts *mounts)
{
	for (size_t i = 0; i < mounts->count; i++) {
		free(mounts->items[i].point);
		free(mounts->items[i].top);
		free(mounts->items[i].options);
	}
	free(mounts->items);
	*mounts = (struct cgroup_mounts){0};
}
