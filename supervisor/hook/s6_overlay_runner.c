/* Becomes a script of an image that was made for s6-overlay, in the surroundings that it expects.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/in_job.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/script.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

/* A script sets a variable for the later ones by writing a file here. */
#define SHARED_ENVIRONMENT "/run/s6/container_environment"

/* With S6_KEEP_ENV, the image's with-contenv passes on the environment that it is given. */
static void prepare_environment(void)
{
	AUTO_FREE char *path = string_format("/command:%s", text_or(getenv("PATH"), USUAL_PATH));
	AUTO_LIST struct list names = {0};

	setenv("PATH", path, 1);
	directory_make(SHARED_ENVIRONMENT, 0755);
	directory_list(SHARED_ENVIRONMENT, &names);
	FOR_EACH(const char, name, &names) {
		AUTO_BUFFER struct buffer value = {0};

		if (file_read_in(SHARED_ENVIRONMENT, name, &value) < 0)
			continue;
		buffer_truncate(&value, value.length - text_ends(buffer_text(&value), "\n"));
		setenv(name, buffer_text(&value), 1);
	}
	setenv("S6_KEEP_ENV", "1", 1);
}

/* A script needs no execute bit, and its interpreter may be elsewhere than under /command. */
static void add_program(const char *path, struct list *argv)
{
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	if (text_starts(buffer_text(&text), "#!") || (text.length > 0 && access(path, X_OK) < 0)) {
		script_interpreter(buffer_text(&text), argv);
		if (!file_exists(argv->items[0])) {
			AUTO_FREE char *name = string_copy(path_name(argv->items[0]));

			string_replace(&argv->items[0], name);
		}
	}
	list_add(argv, path);
}

/* Splits an execline command that has no block and no escape. Returns false for any other. */
static bool split_plain_command(const char *text, struct list *words)
{
	if (strpbrk(text, "{}\\") != NULL)
		return false;
	while (*(text += strspn(text, " \t\r\n")) != '\0') {
		struct buffer word = {0};

		if (*text == '#') {
			text += strcspn(text, "\n");
			continue;
		}
		for (bool quoted = false; *text != '\0' && (quoted || !strchr(" \t\r\n", *text));
		     text++) {
			quoted ^= *text == '"';
			buffer_append(&word, text, *text != '"');
		}
		list_add(words, buffer_text(&word));
		buffer_free(&word);
	}
	return true;
}

/* An `up` file is one command in the language of execline, whatever its first line says. */
static void add_command(const char *path, struct list *argv)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list words = {0};

	file_read(path, &text);
	if (!split_plain_command(buffer_text(&text), &words)) {
		list_split(argv, "execlineb -P", " ");
		list_add(argv, path);
		return;
	}
	if (words.count > 0 && text_equal(path_name(words.items[0]), "with-contenv"))
		list_remove(&words, 0);
	if (words.count == 0)
		list_add(&words, "true");
	if (*words.items[0] == '/') {
		add_program(words.items[0], argv);
		list_remove(&words, 0);
	}
	list_extend(argv, &words);
}

/* The arguments are "script", "run" or "up", and the file. */
int s6_overlay_run(char **argv)
{
	static struct list command;
	AUTO_FREE char *directory = NULL;

	if (argv[1] == NULL || argv[2] == NULL)
		return EXIT_USAGE;
	prepare_environment();
	directory = path_parent(argv[2]);
	if (text_equal(argv[1], "run") && chdir(directory) < 0) {
		fprintf(stderr, "cannot change to %s: %m\n", directory);
		return EXIT_FAILURE;
	}
	(text_equal(argv[1], "up") ? add_command : add_program)(argv[2], &command);
	program_exec(command.items);
}
