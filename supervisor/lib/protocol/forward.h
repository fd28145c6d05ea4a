/* How slurm-init hands one of its subcommands to slurm-init-hook. It has checked the usage, and
 * passes the subcommand, each option spelt in full and followed by its value if it has one, and
 * then "--" and the operands if there are any. */
#pragma once

#include <stdbool.h>

/* Below the installation's prefix. */
#define HOOK_PROGRAM "bin/slurm-init-hook"

enum { EXIT_USAGE = 2 };

/* The strings are argv's, and NULL if not given. */
struct forwarded {
	bool json, force;
	const char *role, *against;
	const char *operand, *second_operand;
};

/* argv starts at the subcommand. */
struct forwarded forward_parse(char **argv);
