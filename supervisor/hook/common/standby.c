/* Whether this controller is the one that holds the volume's lock. */
#include "hook/common/standby.h"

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
