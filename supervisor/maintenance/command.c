/* `slurm-init-hook maintenance STEP`. */
#include "hook/commands.h"

int maintenance_command(char **argv)
{
	(void)argv;
	return 2;
}
