/* Notify messages: only a whole line counts, and no pid names a group or everyone. */
#include "fuzz.h"

#include "launch/notify.h"

static void fuzz(const struct buffer *input)
{
	AUTO_FREE char *lines = string_format("\n%s\n", input->data);
	struct notice notice = notify_parse(input->data);

	REQUIRE(notice.ready == (strstr(lines, "\nREADY=1\n") != NULL));
	REQUIRE(notice.main_pid >= 0);
	REQUIRE(notice.main_pid == 0 || strstr(lines, "\nMAINPID=") != NULL);
}
