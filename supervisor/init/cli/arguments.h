/* A subcommand's options and operand. */
#pragma once

#include <stdbool.h>

struct arguments {
	const char *command;
	const char *operand; /* or NULL, as are the values of options not given */
	bool json;
	bool force;
	bool wait;
	const char *role;
	const char *against;
	const char *only;
};

struct command {
	const char *name;
	const char *operand; /* "", "NAME", or "[NAME]" if it may be left out */
	const char *options; /* the first letter of each that it takes */
	int (*run)(const struct arguments *arguments);
	const char *summary;
};

/* argv[0] is the subcommand. Says what is wrong and returns -1. */
int arguments_parse(struct arguments *arguments, const struct command *command, int argc,
		    char **argv);
/* The caller frees it. */
char *arguments_usage(const struct command *command);
