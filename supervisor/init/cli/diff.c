/* `slurm-init diff`: the files that are wanted against those that are applied, as mounted. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/stage/generation.h"

static bool holds_secret(const char *words, const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_BUFFER struct buffer content = {0};
	AUTO_LIST struct list list = {0};

	list_split(&list, words, "\n");
	file_read(path, &content);
	return text_has_secret(&content, &list);
}

static void print_file(const char *watch, const char *name, const char *applied, const char *wanted)
{
	AUTO_FREE char *old_path = path_join(applied, name);
	AUTO_FREE char *new_path = path_join(wanted, name);
	AUTO_FREE char *old_label = string_format("--label=applied/%s/%s", watch, name);
	AUTO_FREE char *new_label = string_format("--label=wanted/%s/%s", watch, name);
	const char *argv[] = {"diff", "-uN", old_label, new_label, old_path, new_path, NULL};
	AUTO_BUFFER struct buffer output = {0};

	child_run(argv, NULL, 0, &output);
	if (output.length > 0)
		puts(output.data);
	else
		printf("%s/%s: an empty file is added or removed\n", watch, name);
}

static void print_watch(const char *watch, const char *current, const char *candidate,
			const char *secret, const char *words)
{
	AUTO_FREE char *applied = generation_source(current, watch);
	AUTO_FREE char *wanted = generation_source(candidate, watch);
	AUTO_FILESET struct fileset fresh = {0};
	AUTO_LIST struct list paths = {0};
	AUTO_LIST struct list globs = {0};

	list_split(&globs, secret, "\n");
	fileset_read(&fresh, wanted);
	generation_changes(current, watch, &fresh, &paths);
	list_sort(&paths);
	FOR_EACH(const char, path, &paths) {
		bool hidden = false;

		if (strcmp(path, DIGEST_FILE) == 0)
			continue;
		for (size_t j = 0; j < globs.count; j++)
			hidden |= fnmatch(globs.items[j], path, 0) == 0;
		if (hidden || holds_secret(words, applied, path) ||
		    holds_secret(words, wanted, path))
			printf("%s/%s: differs (secret, not shown)\n", watch, path);
		else
			print_file(watch, path, applied, wanted);
	}
}

int command_diff(const struct arguments *arguments)
{
	static const char *const keys[] = {"watch",  "applied", "wanted",
					   "secret", "words",	"reason"};
	enum { WATCH, APPLIED, WANTED, SECRET, WORDS, REASON };
	struct list columns[COUNT_OF(keys)] = {0};
	AUTO_BUFFER struct buffer reply = {0};
	int code = command_request(arguments, &reply);

	for (size_t i = 0; code == EXIT_SUCCESS && i < COUNT_OF(keys); i++)
		record_get_list(&reply, keys[i], &columns[i]);
	for (size_t i = 0; i < columns[REASON].count; i++) {
		if (*columns[WANTED].items[i] != '\0')
			print_watch(columns[WATCH].items[i], columns[APPLIED].items[i],
				    columns[WANTED].items[i], columns[SECRET].items[i],
				    columns[WORDS].items[i]);
		else if (*columns[REASON].items[i] != '\0')
			printf("%s: nothing to compare: %s\n", columns[WATCH].items[i],
			       columns[REASON].items[i]);
	}
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		list_free(&columns[i]);
	return code;
}
