/* Naming the runners in slurm.conf, and the check of the script watches. */
#include "slurm/scripts.h"

#include <glob.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/child.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/script.h"
#include "base/text.h"
#include "hook/commands.h"
#include "hook/hook.h"

enum { SYNTAX_TIMEOUT_MS = 10000 };

static const struct script_kind kinds[] = {
	{"prolog", "Prolog", "prolog pre-hook failed", true},
	{"epilog", "Epilog", "epilog hook failed", false},
	{"prolog-slurmctld", "PrologSlurmctld", NULL, true},
	{"epilog-slurmctld", "EpilogSlurmctld", NULL, false},
};

const struct script_kind *scripts_kind(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (strcmp(name, kinds[i].name) == 0)
			return &kinds[i];
	return NULL;
}

bool scripts_is_script(const char *path)
{
	const char *name = path_name(path);

	return name[0] != '.' && strncasecmp(name, "README", strlen("README")) != 0 &&
	       !text_ends(name, ".md");
}

/* Leaves the script as its interpreter can read it, and judges it if that is a shell. */
static int check_script(const char *directory, const char *name, bool runs_here,
			struct buffer *error)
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
			check_script(hook.candidate, names.items[i], !hook.offline,
				     &hook.rejections);
	return hook_conclude(&hook);
}

static int take_over(struct conf_line *line, const struct script_kind *kind, const char *directory,
		     struct buffer *hooks, struct buffer *error)
{
	const char *given = line->pairs[0].value;
	AUTO_FREE char *pattern = path_join(directory, given + strlen("/etc/slurm/"));
	glob_t found = {0};
	int result = 0;

	if (glob(pattern, 0, NULL, &found) != 0 && strpbrk(given, "*?[") == NULL)
		result = conf_say(line, error, "%s %s is not among the files", kind->key, given);
	/* Slurm runs the matches of a pattern in reverse order. */
	for (size_t i = found.gl_pathc; result == 0 && i-- > 0;) {
		const char *name = found.gl_pathv[i] + strlen(directory) + 1;

		result = check_script(directory, name, false, error);
		buffer_printf(hooks, "%s /etc/slurm/%s\n", kind->name, name);
	}
	globfree(&found);
	conf_disable(line);
	return result;
}

int scripts_add_runners(struct conf *conf, const char *directory, struct buffer *error)
{
	AUTO_FREE char *path = path_join(directory, HOOKS_FILE);
	AUTO_FREE char *runners = paths_installed("lib/slurm-init");
	AUTO_BUFFER struct buffer hooks = {0};

	for (size_t k = 0; k < COUNT_OF(kinds); k++) {
		AUTO_FREE char *runner = path_join(runners, kinds[k].name);
		AUTO_FREE char *setting = string_format("%s=%s", kinds[k].key, runner);
		bool named = false;

		for (size_t i = 0; i < conf->count; i++) {
			struct conf_line *line = &conf->lines[i];
			const char *given =
				line->count == 1 ? conf_line_get(line, kinds[k].key) : NULL;

			named |= text_equal(given, runner);
			if (given != NULL && text_starts(given, "/etc/slurm/") &&
			    take_over(line, &kinds[k], directory, &hooks, error) < 0)
				return -1;
		}
		if (!named)
			conf_append(conf, "slurm.conf", 0, setting);
	}
	if (hooks.length > 0 && file_write(path, hooks.data, hooks.length, 0644) < 0)
		return buffer_line(error, "cannot write " HOOKS_FILE ": %m");
	return 0;
}
