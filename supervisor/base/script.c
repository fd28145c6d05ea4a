/* Running a script through its interpreter. */
#include "base/script.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

void script_interpreter(const char *text, struct list *argv)
{
	size_t first = argv->count;

	text += strspn(text, " \t\r\n");
	if (text_starts(text, "#!")) {
		AUTO_FREE char *line = string_copy_part(text + 2, strcspn(text + 2, "\r\n"));

		list_split(argv, line, " \t");
	}
	if (argv->count == first)
		list_add(argv, "/bin/bash");
	/* s6-overlay's way to get the container's environment, which scripts here already have. */
	else if (strcmp(path_name(argv->items[first]), "with-contenv") == 0)
		string_replace(&argv->items[first], "/usr/bin/env");
}

const char *script_shell(const struct list *argv)
{
	static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh"};

	for (size_t i = 0; i < argv->count; i++) {
		const char *name = path_name(argv->items[i]);

		if (strcmp(name, "env") == 0 || name[0] == '-' || strchr(name, '=') != NULL)
			continue;
		for (size_t j = 0; j < COUNT_OF(shells); j++)
			if (strcmp(name, shells[j]) == 0)
				return argv->items[i];
		break;
	}
	return NULL;
}
