/* Our directory on the persistent volume. */
#include "lib/base/volume.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"

#define FORMAT_NOTE "format"
#define FORMAT_VERSION "1"

char *volume_path(const char *name)
{
	return path_join(paths_store(), name);
}

char *volume_recall(const char *name)
{
	AUTO_FREE char *path = volume_path(name);

	return file_read_line(path);
}

int volume_check_format(struct buffer *error)
{
	AUTO_FREE char *format = volume_recall(FORMAT_NOTE);

	if (format == NULL || strcmp(format, FORMAT_VERSION) == 0)
		return 0;
	return buffer_line(error,
			   "%s is in format %s, and this release knows only format " FORMAT_VERSION
			   "; run a newer slurm-init, or move that directory aside",
			   paths_store(), format);
}

static int write_note(const char *name, const char *line, struct buffer *error)
{
	AUTO_FREE char *path = volume_path(name);
	AUTO_FREE char *text = string_format("%s\n", line);

	if (directory_make(paths_store(), 0755) < 0 ||
	    file_write_durably(path, text, strlen(text), 0644) < 0)
		return buffer_line(error,
				   "cannot write to the state directory %s as uid %u: %m; mount a "
				   "volume there that this uid can write",
				   paths_store(), geteuid());
	return 0;
}

int volume_prepare(struct buffer *error)
{
	AUTO_FREE char *format = volume_recall(FORMAT_NOTE);

	if (format != NULL)
		return volume_check_format(error);
	return write_note(FORMAT_NOTE, FORMAT_VERSION, error);
}

int volume_note(const char *name, const char *line, struct buffer *error)
{
	return volume_prepare(error) < 0 ? -1 : write_note(name, line, error);
}
