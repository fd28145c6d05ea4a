/* The subcommands. Each returns the exit code. */
#pragma once

#include "init/cli/arguments.h"

int command_run(const struct arguments *arguments);
int command_status(const struct arguments *arguments);
/* Those that are only a request to the init, whose reply is printed. */
int command_ask(const struct arguments *arguments);
/* Those that know Slurm, and so are slurm-init-hook's. */
int command_hook(const struct arguments *arguments);
int command_diff(const struct arguments *arguments);
int command_check(const struct arguments *arguments);
int command_schema(const struct arguments *arguments);

struct buffer;
/* Sends the request. Unless it returns 0, it has printed the reply or why there is none. */
int client_request(const struct arguments *arguments, struct buffer *reply);
/* Returns 0, or says which roles there are and returns the exit code. */
int role_verify(const char *role);
