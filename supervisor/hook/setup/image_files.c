/* Changing an image's files, without losing any. */
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/setup/setup.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* rename() cannot move a directory of an image's earlier layer, and mv can. An earlier .orig gets a
 * number.
 */
static int set_aside(const char *path)
{
	AUTO_FREE char *kept = string_format("%s.orig", path);
	const char *argv[] = {"mv", "-T", "--backup=numbered", "--", path, kept, NULL};
	struct stat status;

	if (lstat(path, &status) < 0 || rmdir(path) == 0)
		return 0;
	printf("kept %s as %s\n", path, kept);
	fflush(stdout);
	return program_run((char *const *)argv) == 0 ? 0 : -1;
}

static int make_room(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	return directory_make(parent, 0755) < 0 ? -1 : set_aside(path);
}

void setup_link(struct setup *setup, const char *path, const char *target)
{
	AUTO_FREE char *former = link_read(path);

	if (!text_equal(former, target) && (make_room(path) < 0 || symlink(target, path) < 0))
		buffer_line(&setup->errors, "cannot make the link %s: %m", path);
}

void setup_write(struct setup *setup, const char *path, const char *text, unsigned mode)
{
	AUTO_BUFFER struct buffer former = {0};

	if (file_read(path, &former) == 0 && text_equal(buffer_text(&former), text))
		return;
	if (make_room(path) < 0 || file_write_text(path, text, mode) < 0)
		buffer_line(&setup->errors, "cannot write %s: %m", path);
}

bool setup_has_program(const char *name)
{
	AUTO_FREE char *path = program_find(name);

	return path != NULL;
}

char *setup_find(const char *pattern)
{
	glob_t found = {0};
	char *path;

	glob(pattern, GLOB_BRACE, NULL, &found);
	path = found.gl_pathc > 0 ? string_copy(found.gl_pathv[0]) : NULL;
	globfree(&found);
	return path;
}
