/* The subcommands that are slurm-init-hook's to carry out. */
#include "init/cli/commands.h"
#include "lib/base/child.h"
#include "lib/base/paths.h"

int command_hook(const struct arguments *arguments)
{
	AUTO_FREE char *hook = paths_installed("bin/slurm-init-hook");
	const char *argv[] = {hook, arguments->command, arguments->wait ? "--wait" : NULL, NULL};

	program_exec((char *const *)argv);
}
