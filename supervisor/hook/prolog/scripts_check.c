/* The check of the script watches. */
#include <string.h>

#include "hook/commands.h"
#include "hook/common/hook.h"
#include "hook/common/scripts.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

enum { SYNTAX_TIMEOUT_MS = 10000 };

int scripts_check_one(const char *directory, const char *name, bool runs_here, struct buffer *error)
{
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer output = {0};
	AUTO_LIST struct list argv = {0};
	const char *syntax_only[] = {NULL, "-n", path, NULL, NULL, NULL};

	if (file_read(path, &text) < 0)
		return buffer_line(error, "cannot read %s: %m", name);
	if (strlen(buffer_text(&text)) != text.length)
		return buffer_line(
			error,
			"%s is not text; save a script as UTF-8, and put a program in the image",
			name);
	text_normalise(&text);
	if (file_write(path, text.data, text.length, 0644) < 0)
		return buffer_line(error, "cannot write %s: %m", name);
	script_interpreter(buffer_text(&text), &argv);
	if (runs_here && !script_can_run(&argv))
		return buffer_line(error, "%s:1: its interpreter is not in this container", name);
	syntax_only[0] = script_shell(&argv);
	/* A script turns this on as it runs, which -n does not see. */
	if (syntax_only[0] != NULL && text_ends(syntax_only[0], "bash"))
		memcpy(&syntax_only[2], (const char *[]){"-O", "extglob", path},
		       3 * sizeof(char *));
	if (syntax_only[0] == NULL)
		return 0;
	switch (child_run(syntax_only, NULL, SYNTAX_TIMEOUT_MS, &output)) {
	case 0:
	case CHILD_CANNOT_RUN:
		return 0;
	default:
		return buffer_line(error, "%s", output.length > 0 ? output.data : name);
	}
}

int slurm_check_scripts(char **argv)
{
	AUTO_LIST struct list names = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	tree_list(hook.candidate, &names);
	for (size_t i = 0; i < names.count; i++)
		if (scripts_is_script(names.items[i]))
			scripts_check_one(hook.candidate, names.items[i], !hook.offline,
					  &hook.rejections);
	return hook_conclude(&hook);
}
