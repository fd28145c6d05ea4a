/* `slurm-init run`. */
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "init/daemon/init.h"
#include "lib/base/log.h"

int command_load_role(const char *role, struct spec *spec)
{
	AUTO_BUFFER struct buffer error = {0};

	if (spec_load(spec, role, NULL, &error) == 0)
		return EXIT_SUCCESS;
	log_error("%s", error.data);
	return role != NULL && spec->roles.count > 0 && !list_has(&spec->roles, role)
		       ? EXIT_USAGE
		       : EXIT_FAILURE;
}

int command_run(const struct arguments *arguments)
{
	AUTO_SPEC struct spec built_in = {0};
	int code = log_choose_format() < 0 ? EXIT_USAGE
					   : command_load_role(arguments->operand, &built_in);

	if (arguments->only != NULL && (arguments->only[strspn(arguments->only, ", ")] == '\0' ||
					strchr(arguments->only, '/') != NULL)) {
		log_error("--only takes the names of services, separated by commas");
		return EXIT_USAGE;
	}
	return code != EXIT_SUCCESS ? code
				    : init_run(arguments->operand, arguments->only, &built_in);
}
