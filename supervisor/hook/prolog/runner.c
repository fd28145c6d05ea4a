/* The runner that slurm.conf names as Prolog, Epilog and their slurmctld twins. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/commands.h"
#include "hook/common/in_job.h"
#include "hook/common/scripts.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

static void list_scripts(const struct script_kind *kind, struct list *paths)
{
	AUTO_FREE char *directory = path_join("/run/config", kind->name);
	AUTO_FREE char *prefix = string_format("%s ", kind->name);
	AUTO_BUFFER struct buffer hooks = {0};
	AUTO_LIST struct list names = {0};
	char *rest, *line;

	file_read(LIVE_CONF_DIR "/" HOOKS_FILE, &hooks);
	for (rest = hooks.data; (line = text_next_line(&rest)) != NULL;)
		if (text_starts(line, prefix))
			list_add(paths, line + strlen(prefix));
	tree_list(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (scripts_is_script(names.items[i]))
			list_adopt(paths, path_join(directory, names.items[i]));
}

/* One that an edit has removed since it was listed is no failure. */
static int run_script(const char *path)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list argv = {0};

	if (file_read(path, &text) < 0)
		return errno == ENOENT ? 0 : CHILD_CANNOT_RUN;
	script_interpreter(buffer_text(&text), &argv);
	list_add(&argv, path);
	return program_run(argv.items);
}

/* Slurm keeps the reason of a node that is already drained, so ours stands in place of its own. */
static void drain(const struct script_kind *kind, const char *script)
{
	const char *node = getenv("SLURMD_NODENAME");
	AUTO_FREE char *reason = string_format("%s: %s", kind->drain_reason, path_name(script));

	if (node != NULL)
		in_job_drain(node, reason);
}

int slurm_run_scripts(char **argv)
{
	const struct script_kind *kind = scripts_kind(path_name(argv[0]));
	const char *job = getenv("SLURM_JOB_ID");
	AUTO_LIST struct list paths = {0};
	int result = 0;

	list_scripts(kind, &paths);
	/* Slurm itself shows a script's output only when it fails. */
	if (paths.count > 0)
		in_job_join_log(kind->drain_reason != NULL ? "slurmd" : "slurmctld");
	setenv("PATH", USUAL_PATH, 0);
	for (size_t i = 0; i < paths.count && (result == 0 || !kind->stops_at_failure); i++) {
		int code = run_script(paths.items[i]);

		if (code == 0)
			continue;
		fprintf(stderr, "%s %s failed with exit code %d for job %s\n", kind->name,
			path_name(paths.items[i]), code, job != NULL ? job : "?");
		if (result == 0 && kind->drain_reason != NULL)
			drain(kind, paths.items[i]);
		result = result != 0 ? result : code;
	}
	return result;
}
