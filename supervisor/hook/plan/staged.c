/* Running a watch's check outside the init. */
#include "hook/plan/staged.h"

#include <stdlib.h>

#include "lib/base/child.h"
#include "lib/base/log.h"
#include "lib/protocol/check.h"

int staged_check(const struct staged *staged, const struct watch_spec *base, const char *mode,
		 struct buffer *output)
{
	AUTO_LIST struct list settings = {0};
	int code;

	if (base->check.count == 0)
		return VERDICT_APPLY;
	generation_environment(staged->candidate, staged->current, base, staged->layer,
			       staged->role, &settings);
	list_adopt(&settings, string_format("%s=1", mode));
	code = child_run((const char *const *)base->check.items, &settings, base->timeout_ms,
			 output);
	generation_tidy_output(staged->candidate, output);
	if (code < 0)
		buffer_line(output, "the check timed out or was killed");
	return code;
}

char *staged_find_tree(const char *path)
{
	char *real = realpath(path, NULL);

	if (real == NULL)
		log_error("cannot read %s: %m", path);
	return real;
}
