/* A service's resource limits, as for setrlimit(2). */
#include "lib/base/limits.h"

#include <strings.h>

#include "lib/base/text.h"

bool limit_parse(const char *name, const char *value, struct limit *limit)
{
	static const struct {
		const char *name;
		int resource;
	} known[] = {
		{"core", RLIMIT_CORE},	 {"memlock", RLIMIT_MEMLOCK}, {"nofile", RLIMIT_NOFILE},
		{"nproc", RLIMIT_NPROC}, {"stack", RLIMIT_STACK},
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		int64_t number;

		if (strcasecmp(name, known[i].name) != 0)
			continue;
		*limit = (struct limit){known[i].resource, RLIM_INFINITY};
		if (!text_number(value, &number))
			return strcasecmp(value, "unlimited") == 0;
		limit->value = (rlim_t)number;
		return true;
	}
	return false;
}

void limit_apply(const struct limit *limit)
{
	struct rlimit values = {limit->value, limit->value};
	__rlimit_resource_t resource = (__rlimit_resource_t)limit->resource;

	if (setrlimit(resource, &values) == 0 || getrlimit(resource, &values) < 0)
		return;
	values.rlim_cur = values.rlim_max;
	setrlimit(resource, &values);
}
