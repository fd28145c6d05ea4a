/* Starting slurmrestd. */
#include <stdlib.h>

#include "base/child.h"
#include "hook/commands.h"
#include "slurm/accounting.h"

/* It dies of its slurmdb/ paths if there is no slurmdbd. The user's own -s wins over the variable.
 */
int slurmrestd_start(char **argv)
{
	static struct list command;
	const char *port = getenv("SLURMRESTD_PORT");
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_FREE char *slurmdbd = NULL;

	if (conf_read(&conf, "/etc/slurm", "slurm.conf", &ignored) == 0 &&
	    (slurmdbd = accounting_place(&conf)) == NULL)
		setenv("SLURMRESTD_OPENAPI_PLUGINS", "slurmctld", 0);
	while (*argv != NULL)
		list_add(&command, *argv++);
	list_adopt(&command, string_format("0.0.0.0:%s", port != NULL ? port : "6820"));
	program_exec(command.items);
}
