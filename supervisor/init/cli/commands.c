/* `run`, the subcommands that only ask the running init, and what the others share with them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "init/daemon/init.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

enum { PROBE_TIMEOUT_S = 5 };

int command_request(const struct arguments *arguments, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};
	bool probe = text_equal(arguments->command, "status") ||
		     text_equal(arguments->command, "ready") ||
		     text_equal(arguments->command, "live");
	int code;

	record_put(&request, "command", arguments->command);
	record_put(&request, "name", arguments->operand);
	record_put_number(&request, "force", arguments->force);
	code = control_call(paths_runtime(), &request, probe ? PROBE_TIMEOUT_S : 0, reply);
	if (code == CONTROL_ABSENT)
		log_error("the init is not running here (%s: %m)", paths_runtime());
	else if (code == CONTROL_SILENT)
		log_error("the init did not answer");
	else if (code != EXIT_SUCCESS)
		fprintf(stderr, "%s\n", reply->data);
	return code < 0 ? EXIT_FAILURE : code;
}

int command_ask(const struct arguments *arguments)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = command_request(arguments, &reply);

	if (code == EXIT_SUCCESS && reply.length > 0)
		puts(reply.data);
	return code;
}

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
