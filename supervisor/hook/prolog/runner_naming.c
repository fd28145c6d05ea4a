/* The `run` command of the controller's script watches. slurm.conf names their runners only while
 * they have scripts, so the first script and the removal of the last one take a reconfigure. */
#include "hook/prolog/runner_naming.h"

#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/named_scripts.h"
#include "hook/common/roster.h"
#include "hook/common/scripts.h"
#include "lib/base/paths.h"
#include "lib/protocol/control.h"

bool runner_naming_is_due(const struct hook *hook)
{
	const struct script_kind *kind = scripts_kind(hook->watch);
	AUTO_CONF struct conf conf = {0};
	AUTO_LIST struct list hooks = {0};

	/* With no slurm.conf yet, the start of slurmctld sees to it. */
	if (kind == NULL || kind->drain_reason != NULL || hook->offline ||
	    conf_read_live(&conf, NULL) < 0)
		return false;
	named_scripts_list(LIVE_CONF_DIR, kind->name, &hooks);
	return scripts_names_runner(&conf, kind) !=
	       (hooks.count > 0 || scripts_are_in(hook->candidate));
}

/* Pushing a layer renders the last good slurm.conf again, even if the mounted one is rejected. */
int prolog_name_runner(char **argv)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (!runner_naming_is_due(&hook))
		return EXIT_SUCCESS;
	record_put(&request, "command", "apply");
	record_put(&request, "name", ROSTER_WATCH);
	if (control_call(paths_runtime(), &request, 0, &reply) == EXIT_SUCCESS)
		return EXIT_SUCCESS;
	printf("slurm.conf has to change for these scripts, but cannot yet: %s\n",
	       buffer_text(&reply));
	return EXIT_FAILURE;
}
