/* sackd's watchdog. The controller pushes a change to it once, and forgets it if that fails. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "hook/commands.h"
#include "slurm/ask.h"

/* With the controller away, the copy is the best there is. */
int sackd_is_current(char **argv)
{
	const char *command[] = {"scontrol", "show", "config", NULL};
	AUTO_BUFFER struct buffer answer = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_FREE char *hash = NULL;

	(void)argv;
	if (ask_find_controller(&conf) && ask_controller(&conf, NULL, command, &answer) == ASK_ANSWERED)
		hash = ask_setting(answer.data, "HASH_VAL");
	if (hash == NULL || !text_starts(hash, "Different"))
		return EXIT_SUCCESS;
	puts("its copy of slurm.conf is not the controller's");
	return EXIT_FAILURE;
}
