/* Whether this controller is the one that holds the volume's lock. */
#include "hook/common/standby.h"

#include <stdio.h>
#include <stdlib.h>

#include "hook/common/init_client.h"
#include "hook/common/roster.h"
#include "lib/base/text.h"

bool standby_holds_lock(void)
{
	return lock_mode(CONTROLLER_ROLE) == LOCK_HOLDER;
}

char *standby_name_holder(void)
{
	AUTO_BUFFER struct buffer record = {0};

	lock_read_mode(&record);
	return string_copy(text_or(record_get(&record, STANDBY_HOLDER), "the other controller"));
}

int standby_refuse(const char *command, struct buffer *error)
{
	AUTO_FREE char *holder = standby_name_holder();

	if (standby_holds_lock())
		return 0;
	return buffer_line(error, "this controller is not in control; run %s on %s", command,
			   holder);
}

int standby_reload_controller(const char *cause)
{
	AUTO_BUFFER struct buffer reply = {0};

	if (!standby_holds_lock() ||
	    init_client_command("apply", "slurm", ROSTER_WATCH, &reply) == EXIT_SUCCESS)
		return EXIT_SUCCESS;
	printf("slurmctld has to reload for the %s, but cannot yet: %s\n", cause,
	       buffer_text(&reply));
	return EXIT_FAILURE;
}
