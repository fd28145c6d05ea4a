/* A subcommand's options and operand. */
#include "init/cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "lib/base/buffer.h"
#include "lib/base/log.h"

static const struct option options[] = {
	{"json", no_argument, NULL, 'j'},
	{"force", no_argument, NULL, 'f'},
	{"role", required_argument, NULL, 'r'},
	{"against", required_argument, NULL, 'a'},
	{"only", required_argument, NULL, 'o'},
	{"wait", no_argument, NULL, 'w'},
	{0},
};
static const char *const value_names[] = {"", "", " ROLE", " DIR", " SERVICE,...", ""};

char *arguments_usage(const struct command *command)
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

static int wrong(const struct command *command, const char *problem, const char *word)
{
	AUTO_FREE char *usage = arguments_usage(command);

	log_error("%s %s; usage: slurm-init %s", problem, word, usage);
	return -1;
}

int arguments_parse(struct arguments *arguments, const struct command *command, int argc,
		    char **argv)
{
	*arguments = (struct arguments){.command = command->name};
	opterr = 0;
	for (int letter; (letter = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
		if (letter == ':')
			return wrong(command, "no value after", argv[optind - 1]);
		if (strchr(command->options, letter) == NULL)
			return wrong(command, "unknown option near", argv[optind - 1]);
		arguments->json |= letter == 'j';
		arguments->wait |= letter == 'w';
		arguments->force |= letter == 'f';
		arguments->role = letter == 'r' ? optarg : arguments->role;
		arguments->against = letter == 'a' ? optarg : arguments->against;
		arguments->only = letter == 'o' ? optarg : arguments->only;
	}
	if (optind < argc && *command->operand != '\0')
		arguments->operand = argv[optind++];
	if (optind < argc)
		return wrong(command, "unexpected", argv[optind]);
	if (arguments->operand == NULL && *command->operand != '\0' && *command->operand != '[')
		return wrong(command, "missing", command->operand);
	return 0;
}
