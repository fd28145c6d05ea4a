/* Starting slurmrestd. */
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/slurm/client/accounting.h"
#include "lib/base/child.h"
#include "lib/base/text.h"

/* Without a slurmdbd, slurmrestd exits if it loads its slurmdb/ paths, so the variable leaves them
 * out. The user's own -s overrides the variable. */
int slurmrestd_start(char **argv)
{
	static struct list command;
	char *address = string_format("0.0.0.0:%s", text_or(getenv("SLURMRESTD_PORT"), "6820"));
	AUTO_CONF struct conf conf = {0};

	if (conf_read_live(&conf, NULL) == 0 && !accounting_is_on(&conf))
		setenv("SLURMRESTD_OPENAPI_PLUGINS", "slurmctld", 0);
	while (*argv != NULL)
		list_add(&command, *argv++);
	list_adopt(&command, address);
	program_exec(command.items);
}
