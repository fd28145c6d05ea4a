/* slurm-init: the table of subcommands. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "init/daemon/request.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static const struct command commands[] = {
	{"run", "ROLE", "o", command_run, "be the container's init"},
	{"status", "", "j", command_status, "show services and watches"},
	{"ready", "", "", command_ask, "exit 0 if the container is ready"},
	{"live", "", "", command_ask, "exit 0 if the init answers"},
	{"check", "[DIR]", "jra", command_check, "judge a tree laid out like /config"},
	{"diff", "[WATCH]", "", command_diff, "show wanted against applied"},
	{"apply", "[WATCH]", "f", command_ask, "apply now, and wait for the outcome"},
	{"settle", "[WATCH]", "", command_ask, "wait for the verdict on what is mounted now"},
	{"start", "SERVICE", "", command_ask, "start a service, and wait until it is ready"},
	{"stop", "SERVICE", "", command_ask, "stop a service, and wait until it is gone"},
	{"restart", "SERVICE", "", command_ask, "stop it, then start it"},
	{"drain", "", "w", command_hook, "take this compute node out of service"},
	{"undrain", "", "", command_hook, "call that off"},
	{"schema", "", "", command_schema, "print the JSON Schema of /config/init"},
};

static int help(FILE *out, int code)
{
	fputs("Usage: slurm-init COMMAND\n\n"
	      "Runs Slurm's daemons in a container and applies changes to their mounted "
	      "config.\n\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		AUTO_FREE char *usage = arguments_usage(&commands[i]);
		const int width = 25;

		fprintf(out, "  %-*s%s%s\n", width, usage,
			(int)strlen(usage) >= width ? "\n                           " : "",
			commands[i].summary);
	}
	fputs("  --help, --version\n\n"
	      "--force overrides a hold, never a rejection.\n"
	      "Exit codes: 0 success, 1 failure, 2 wrong usage.\n",
	      out);
	return code;
}

int main(int argc, char **argv)
{
	struct nearest nearest = {.typo = argc > 1 ? argv[1] : ""};
	AUTO_BUFFER struct buffer error = {0};

	if (argc < 2)
		return help(stderr, EXIT_USAGE);
	for (int i = 1; i < argc; i++)
		if (text_equal(argv[i], "--help") || text_equal(argv[i], "-h"))
			return help(stdout, EXIT_SUCCESS);
	if (text_equal(argv[1], "help"))
		return help(stdout, EXIT_SUCCESS);
	if (text_equal(argv[1], "--version") || text_equal(argv[1], "-V"))
		return puts("slurm-init " SLURM_INIT_VERSION) < 0;
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		struct arguments arguments;

		nearest_offer(&nearest, commands[i].name);
		if (!text_equal(argv[1], commands[i].name))
			continue;
		if (arguments_parse(&arguments, &commands[i], argc - 1, argv + 1) < 0)
			return EXIT_USAGE;
		return commands[i].run(&arguments);
	}
	buffer_printf(&error, "there is no command %s", argv[1]);
	nearest_suggest(&nearest, &error);
	log_error("%s (see slurm-init --help)", error.data);
	return EXIT_USAGE;
}
