/* The subcommands. Each returns the exit code. */
#pragma once

#include "lib/spec/spec.h"

struct arguments {
	const char *command;
	const char *operand; /* or NULL, as are the values of options not given */
	bool json, force, cluster;
	const char *only;
	struct list words; /* all of it as lib/protocol/forward.h says */
};

int command_run(const struct arguments *arguments);
int command_status(const struct arguments *arguments);
/* Sends the subcommand to the running init, and prints the reply. */
int command_ask(const struct arguments *arguments);

int command_diff(const struct arguments *arguments);
int command_schema(const struct arguments *arguments);

/* Sends the request. Unless it returns 0, it has printed the reply or why there is none. */
int command_request(const struct arguments *arguments, struct buffer *reply);
/* Loads the built-in declarations. Returns 0, or logs the error and returns the exit code. */
int command_load_role(const char *role, struct spec *spec);
