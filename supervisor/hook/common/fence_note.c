/* The note of a fence. It has lines "partition NAME STATE" and "node NAME". */
#include "hook/common/fence_note.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

static char *note_name(const struct fence *fence)
{
	return string_format("fence-%s", fence->watch);
}

void fence_note_read(struct fence *fence)
{
	AUTO_FREE char *name = note_name(fence);
	AUTO_FREE char *path = volume_path(name);
	AUTO_BUFFER struct buffer text = {0};
	char *rest, *line;

	file_read(path, &text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		if (text_starts(line, "partition ") &&
		    strchr(line + strlen("partition "), ' ') != NULL)
			list_add(&fence->partitions, line + strlen("partition "));
		else if (text_starts(line, "node "))
			list_add(&fence->nodes, line + strlen("node "));
	}
	list_sort(&fence->nodes);
}

int fence_note_write(const struct fence *fence, struct buffer *error)
{
	AUTO_FREE char *name = note_name(fence);
	AUTO_FREE char *path = volume_path(name);
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < fence->partitions.count; i++)
		buffer_line(&text, "partition %s", fence->partitions.items[i]);
	for (size_t i = 0; i < fence->nodes.count; i++)
		buffer_line(&text, "node %s", fence->nodes.items[i]);
	if (text.length > 0)
		return volume_note(name, text.data, error);
	unlink(path);
	return 0;
}
