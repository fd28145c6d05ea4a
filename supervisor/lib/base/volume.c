/* Our directory on the persistent volume. */
#include "lib/base/volume.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"

#define FORMAT_FILE "format"
#define FORMAT_VERSION "1"

char *volume_path(const char *name)
{
	return path_join(paths_store(), name);
}

int volume_check_format(struct buffer *error)
{
	AUTO_FREE char *format = file_read_line_in(paths_store(), FORMAT_FILE);

	if (format == NULL || strcmp(format, FORMAT_VERSION) == 0)
		return 0;
	return buffer_line(error,
			   "%s is in format %s, and this release knows only format " FORMAT_VERSION
			   "; run a newer slurm-init, or move that directory aside",
			   paths_store(), format);
}

int volume_explain_failure(struct buffer *error)
{
	return buffer_line(error,
			   "cannot write to the state directory %s as uid %u: %m; mount a "
			   "volume there that this uid can write",
			   paths_store(), geteuid());
}

int volume_prepare(struct buffer *error)
{
	static const char line[] = FORMAT_VERSION "\n";
	AUTO_FREE char *path = volume_path(FORMAT_FILE);

	if (file_exists(path))
		return volume_check_format(error);
	if (directory_make(paths_store(), 0755) < 0 ||
	    file_write_durably(path, line, strlen(line), 0644) < 0)
		return volume_explain_failure(error);
	return 0;
}
