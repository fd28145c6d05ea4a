/* Asking the running init. */
#include <stdio.h>
#include <stdlib.h>

#include "init/cli/commands.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

enum { PROBE_TIMEOUT_S = 5 };

static bool waits_for_outcome(const char *command)
{
	return !text_equal(command, "status") && !text_equal(command, "ready") &&
	       !text_equal(command, "live");
}

int client_request(const struct arguments *arguments, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};
	int code;

	record_put(&request, "command", arguments->command);
	record_put(&request, "name", arguments->operand);
	record_put_number(&request, "force", arguments->force);
	code = control_call(paths_runtime(), &request,
			    waits_for_outcome(arguments->command) ? 0 : PROBE_TIMEOUT_S, reply);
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
	int code = client_request(arguments, &reply);

	if (code == EXIT_SUCCESS && reply.length > 0)
		puts(reply.data);
	return code;
}
