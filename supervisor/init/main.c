/* slurm-init: the subcommands, their options and the help. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "init/daemon/init.h"
#include "lib/base/child.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

struct command {
	const char *name;
	const char *operand; /* "", "NAME", or "[NAME]" if it may be left out */
	const char *options; /* the first letter of each that it takes */
	int (*run)(const struct arguments *arguments);
	const char *summary;
};

/* The subcommands that are not about the init itself are carried out by slurm-init-hook. */
static int command_hook(const struct arguments *arguments)
{
	struct list argv = {0};

	list_adopt(&argv, paths_installed(HOOK_PROGRAM));
	list_extend(&argv, &arguments->words);
	program_exec(argv.items);
}

static const struct option options[] = {
	{"json", no_argument, NULL, 'j'},	{"force", no_argument, NULL, 'f'},
	{"role", required_argument, NULL, 'r'}, {"against", required_argument, NULL, 'a'},
	{"only", required_argument, NULL, 'o'}, {"wait", no_argument, NULL, 'w'},
	{"cluster", no_argument, NULL, 'c'},	{0},
};
static const char *const value_names[] = {"", "", " ROLE", " DIR", " SERVICE,...", "", ""};

static char *arguments_usage(const struct command *command)
{
	struct buffer usage = {0};

	buffer_add(&usage, command->name);
	for (size_t i = 0; options[i].name != NULL; i++)
		if (strchr(command->options, options[i].val) != NULL)
			buffer_printf(&usage, " [--%s%s]", options[i].name, value_names[i]);
	if (*command->operand != '\0')
		buffer_printf(&usage, " %s", command->operand);
	return buffer_take(&usage);
}

static int usage_error(const struct command *command, const char *problem, const char *word)
{
	AUTO_FREE char *usage = arguments_usage(command);

	log_error("%s %s; usage: slurm-init %s", problem, word, usage);
	return -1;
}

/* argv[0] is the subcommand. */
static int arguments_parse(struct arguments *arguments, const struct command *command, int argc,
			   char **argv)
{
	*arguments = (struct arguments){.command = command->name};
	list_add(&arguments->words, command->name);
	opterr = 0;
	for (int letter, index; (letter = getopt_long(argc, argv, ":", options, &index)) != -1;) {
		if (letter == ':')
			return usage_error(command, "no value after", argv[optind - 1]);
		if (strchr(command->options, letter) == NULL)
			return usage_error(command, "unknown option near", argv[optind - 1]);
		arguments->json |= letter == 'j';
		arguments->force |= letter == 'f';
		arguments->cluster |= letter == 'c';
		arguments->only = letter == 'o' ? optarg : arguments->only;
		list_adopt(&arguments->words, string_format("--%s", options[index].name));
		if (options[index].has_arg)
			list_add(&arguments->words, optarg);
	}
	if (optind < argc && *command->operand != '\0') {
		arguments->operand = argv[optind++];
		list_add(&arguments->words, "--");
		list_add(&arguments->words, arguments->operand);
	}
	if (optind < argc && text_equal(command->name, "history") &&
	    text_equal(arguments->operand, "show"))
		list_add(&arguments->words, argv[optind++]);
	if (optind < argc)
		return usage_error(command, "unexpected", argv[optind]);
	if (arguments->operand == NULL && *command->operand != '\0' && *command->operand != '[')
		return usage_error(command, "missing", command->operand);
	return 0;
}

static const struct command commands[] = {
	{"run", "ROLE", "o", command_run, "be the container's init"},
	{"status", "", "jc", command_status,
	 "show services and watches, or every node of the cluster"},
	{"ready", "", "", command_ask, "exit 0 if the container is ready"},
	{"live", "", "", command_ask, "exit 0 if the init answers"},
	{"check", "[DIR]", "jra", command_hook, "judge a tree laid out like /config"},
	{"plan", "DIR", "j", command_hook,
	 "ask the live cluster what it would do with such a tree"},
	{"history", "[WATCH]", "j", command_hook,
	 "list the last changes; `history show DIGEST` prints one's files"},
	{"diff", "[WATCH]", "", command_diff, "show wanted against applied"},
	{"apply", "[WATCH]", "f", command_ask, "apply now, and wait for the outcome"},
	{"settle", "[WATCH]", "", command_ask, "wait for the verdict on what is mounted now"},
	{"start", "SERVICE", "", command_ask, "start a service, and wait until it is ready"},
	{"stop", "SERVICE", "", command_ask, "stop a service, and wait until it is gone"},
	{"restart", "SERVICE", "", command_ask, "stop a service, then start it"},
	{"drain", "", "w", command_hook, "take this compute node out of service"},
	{"undrain", "", "", command_hook, "put it back into service"},
	{"restore", "[BACKUP]", "f", command_hook,
	 "list the backups of Slurm's state, or start on one"},
	{"setup", "[PREFIX]", "", command_hook, "ready an image for slurm-init, while it is built"},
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
		static struct arguments arguments;

		nearest_offer(&nearest, commands[i].name);
		if (!text_equal(argv[1], commands[i].name))
			continue;
		if (arguments_parse(&arguments, &commands[i], argc - 1, argv + 1) < 0)
			return EXIT_USAGE;
		return arguments.cluster ? command_hook(&arguments) : commands[i].run(&arguments);
	}
	buffer_printf(&error, "there is no command %s", argv[1]);
	nearest_suggest(&nearest, &error);
	log_error("%s (see slurm-init --help)", error.data);
	return EXIT_USAGE;
}
