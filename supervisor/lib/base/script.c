/* Running a script through its interpreter. */
#include "lib/base/script.h"

#include <string.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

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
	/* with-contenv is how s6-overlay scripts get the container's environment. Ours have it. */
	else if (strcmp(path_name(argv->items[first]), "with-contenv") == 0)
		string_replace(&argv->items[first], "/usr/bin/env");
}

/* Skips env, with its options and variables. */
static const char *real_interpreter(const struct list *argv)
{
	FOR_EACH(const char, word, argv)
		if (strcmp(path_name(word), "env") != 0 && word[0] != '-' &&
		    strchr(word, '=') == NULL)
			return word;
	return "env";
}

const char *script_shell(const struct list *argv)
{
	static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh"};

	for (size_t i = 0; i < COUNT_OF(shells); i++)
		if (strcmp(path_name(real_interpreter(argv)), shells[i]) == 0)
			return real_interpreter(argv);
	return NULL;
}

bool script_can_run(const struct list *argv)
{
	AUTO_FREE char *path = program_find(real_interpreter(argv));

	return path != NULL;
}
