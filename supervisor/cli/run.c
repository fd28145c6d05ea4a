/* `slurm-init run`. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "init/request.h"

int role_verify(const char *role)
{
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer error = {0};

	if (spec_load(&spec, role, NULL, &error) == 0)
		return EXIT_SUCCESS;
	log_error("%s", error.data);
	return spec.roles.count > 0 && !list_has(&spec.roles, role) ? EXIT_USAGE : EXIT_FAILURE;
}

int command_run(const struct arguments *arguments)
{
	int code = role_verify(arguments->operand);

	if (arguments->only != NULL && (arguments->only[strspn(arguments->only, ", ")] == '\0' ||
					strchr(arguments->only, '/') != NULL)) {
		log_error("--only takes the names of services, separated by commas");
		return EXIT_USAGE;
	}
	return code != EXIT_SUCCESS ? code : init_run(arguments->operand, arguments->only);
}
