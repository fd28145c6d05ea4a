/* Checking prolog and epilog scripts, and naming their runners in slurm.conf. */
#include "hook/common/scripts.h"

#include <stdlib.h>
#include <string.h>

#include "hook/common/named_scripts.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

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

static int check_syntax(const char *shell, const char *path, struct buffer *error)
{
	/* A script turns extglob on as it runs, which -n does not see. */
	const char *bash[] = {shell, "-n", "-O", "extglob", path, NULL};
	const char *other[] = {shell, "-n", path, NULL};
	AUTO_BUFFER struct buffer output = {0};
	int code = child_run(text_ends(shell, "bash") ? bash : other, NULL, SYNTAX_TIMEOUT_MS,
			     &output);

	if (code == 0 || code == CHILD_CANNOT_RUN)
		return 0;
	return buffer_line(error, "%s", output.length > 0 ? output.data : path);
}

int scripts_check(const char *directory, const char *name, bool runs_here, struct buffer *error)
{
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list argv = {0};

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
	return script_shell(&argv) != NULL ? check_syntax(script_shell(&argv), path, error) : 0;
}

void scripts_check_all(struct hook *hook)
{
	AUTO_LIST struct list names = {0};

	if (tree_list(hook->candidate, &names) < 0)
		buffer_line(&hook->rejections, "cannot list the scripts: %m");
	FOR_EACH(const char, name, &names)
		if (scripts_is_script(name))
			scripts_check(hook->candidate, name, !hook->offline, &hook->rejections);
}

char *scripts_runner_path(const char *name)
{
	AUTO_FREE char *runners = paths_installed("lib/slurm-init");

	return path_join(runners, name);
}

bool scripts_names_runner(const struct conf *conf, const struct script_kind *kind)
{
	AUTO_FREE char *runner = scripts_runner_path(kind->name);
	AUTO_LIST struct list named = {0};

	conf_get_all(conf, kind->key, &named);
	return list_has(&named, runner);
}

bool scripts_are_in(const char *path)
{
	AUTO_FREE char *directory = realpath(path, NULL);
	AUTO_LIST struct list names = {0};

	/* The runner says what is wrong with a directory that cannot be listed. */
	if (directory != NULL && tree_list(directory, &names) < 0)
		return true;
	for (size_t i = 0; i < names.count; i++)
		if (scripts_is_script(names.items[i]))
			return true;
	return false;
}

static bool are_live(const struct script_kind *kind)
{
	AUTO_FREE char *link = path_join(SCRIPTS_LINKS, kind->name);

	return scripts_are_in(link);
}

static void add_runner(struct conf *conf, const struct script_kind *kind)
{
	AUTO_FREE char *runner = scripts_runner_path(kind->name);
	AUTO_FREE char *setting = string_format("%s=%s", kind->key, runner);

	if (!scripts_names_runner(conf, kind))
		conf_append(conf, SLURM_CONF, 0, setting);
}

/* Each srun waits 100 ms for a PrologSlurmctld, so the controller's runners are named only while
 * they have scripts. Which scripts the nodes have is not known here. */
void scripts_add_runners(struct hook *hook, struct conf *conf)
{
	named_scripts_render(hook, conf);
	for (const struct script_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		AUTO_LIST struct list named = {0};

		named_scripts_list(hook->candidate, kind->name, &named);
		if (kind->drain_reason != NULL || named.count > 0 ||
		    (!hook->offline && are_live(kind)))
			add_runner(conf, kind);
	}
}

int scripts_add_live_runners(struct conf *conf, struct buffer *error)
{
	AUTO_BUFFER struct buffer text = {0};
	size_t count = conf->count;

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i].drain_reason == NULL && are_live(&kinds[i]))
			add_runner(conf, &kinds[i]);
	conf_render(conf, &text);
	if (conf->count > count && file_write_durably(LIVE_CONF, text.data, text.length, 0644) < 0)
		return buffer_line(error, "cannot name the scripts' runner in " LIVE_CONF ": %m");
	return 0;
}
