/* Small files in which our programs keep state between runs. */
#include "lib/base/state_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/volume.h"

static const char *root_of(enum state_place place)
{
	return place == ON_VOLUME ? paths_store() : paths_runtime();
}

bool state_file_read(enum state_place place, const char *name, struct buffer *content)
{
	AUTO_FREE char *path = path_join(root_of(place), name);

	return content != NULL ? file_read(path, content) == 0 : file_exists(path);
}

/* The draft lies in the root, since a watch may be reading the file's own directory. The init
 * removes the drafts that a kill has left there. */
static int replace(enum state_place place, const char *path, const struct buffer *content)
{
	AUTO_FREE char *draft = string_format("%s/state+draft.%06d", root_of(place), getpid());
	AUTO_FREE char *parent = path_parent(path);
	bool durable = place == ON_VOLUME;
	int cause;

	if (directory_make(parent, durable ? 0755 : 0700) == 0 &&
	    file_write(draft, content->data, content->length, durable ? 0644 : 0600) == 0 &&
	    (!durable || file_sync(draft) == 0) && rename(draft, path) == 0)
		return durable ? file_sync(parent) : 0;
	cause = errno;
	unlink(draft);
	errno = cause;
	return -1;
}

int state_file_write(enum state_place place, const char *name, const struct buffer *content,
		     struct buffer *error)
{
	AUTO_FREE char *path = path_join(root_of(place), name);
	AUTO_BUFFER struct buffer stored = {0};

	if (file_read(path, &stored) == 0 && buffer_equal(&stored, content))
		return 0;
	if (place == ON_VOLUME && volume_prepare(error) < 0)
		return -1;
	if (replace(place, path, content) == 0)
		return 0;
	return place == ON_VOLUME ? volume_explain_failure(error)
				  : buffer_line(error, "cannot write %s: %m", path);
}

int state_file_write_line(enum state_place place, const char *name, const char *line,
			  struct buffer *error)
{
	AUTO_BUFFER struct buffer content = {0};

	buffer_printf(&content, "%s\n", line);
	return state_file_write(place, name, &content, error);
}

void state_file_remove(enum state_place place, const char *name)
{
	AUTO_FREE char *path = path_join(root_of(place), name);

	unlink(path);
}
