/* The `run` command of the controller's script watches. slurm.conf names their runners only while
 * they have scripts, so the first script and the removal of the last one take a reconfigure. */
#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/roster.h"
#include "hook/common/scripts.h"
#include "lib/base/paths.h"
#include "lib/protocol/control.h"

static bool is_named_as_needed(const struct script_kind *kind)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_LIST struct list hooks = {0};

	/* With no slurm.conf yet, the start of slurmctld sees to it. */
	if (conf_read_live(&conf, &ignored) < 0)
		return true;
	scripts_read_hooks(LIVE_CONF_DIR, kind, &hooks);
	return scripts_names_runner(&conf, kind) == (hooks.count > 0 || scripts_are_live(kind));
}

/* Pushing a layer renders the last good slurm.conf again, even if the mounted one is rejected. */
int prolog_name_runner(char **argv)
{
	const struct script_kind *kind = argv[1] != NULL ? scripts_kind(argv[1]) : NULL;
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	if (kind == NULL || is_named_as_needed(kind))
		return kind != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
	record_put(&request, "command", "apply");
	record_put(&request, "name", ROSTER_WATCH);
	if (control_call(paths_runtime(), &request, 0, &reply) == EXIT_SUCCESS)
		return EXIT_SUCCESS;
	printf("cannot change %s in slurm.conf: %s\n", kind->key, buffer_text(&reply));
	return EXIT_FAILURE;
}
