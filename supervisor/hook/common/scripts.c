/* The kinds of script, and naming their runners in slurm.conf. */
#include "hook/common/scripts.h"

#include <glob.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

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

		result = scripts_check_one(directory, name, false, error);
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
			conf_append(conf, SLURM_CONF, 0, setting);
	}
	if (hooks.length > 0 && file_write(path, hooks.data, hooks.length, 0644) < 0)
		return buffer_line(error, "cannot write " HOOKS_FILE ": %m");
	return 0;
}
