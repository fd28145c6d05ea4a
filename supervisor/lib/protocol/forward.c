/* Reading the arguments of a subcommand that slurm-init has handed on. */
#include "lib/protocol/forward.h"

#include "lib/base/text.h"

struct forwarded forward_parse(char **argv)
{
	struct forwarded parsed = {0};

	for (argv++; *argv != NULL && !text_equal(*argv, "--"); argv++) {
		if (text_equal(*argv, "--json"))
			parsed.json = true;
		else if (text_equal(*argv, "--force"))
			parsed.force = true;
		else if (text_equal(*argv, "--role") && argv[1] != NULL)
			parsed.role = *++argv;
		else if (text_equal(*argv, "--against") && argv[1] != NULL)
			parsed.against = *++argv;
	}
	if (*argv != NULL && argv[1] != NULL) {
		parsed.operand = argv[1];
		parsed.second_operand = argv[2];
	}
	return parsed;
}
