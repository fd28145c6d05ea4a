/* Telling a bad change apart from a server that is down. */
#include "hook/common/verify.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/files.h"

#define ANSWERED_NOTE GENERATION_NOTES "/answered-before"

void verify_prepare(const struct hook *hook, probe_function *probe)
{
	AUTO_FREE char *note = hook_beside(hook->candidate, ANSWERED_NOTE);
	AUTO_BUFFER struct buffer ignored = {0};

	if (hook->current != NULL && !hook->offline && !hook_is_stopped(hook) &&
	    probe(&ignored) == 0)
		file_write_text(note, "", 0644);
}

int verify_command(probe_function *probe)
{
	AUTO_BUFFER struct buffer error = {0};
	AUTO_FREE char *note = NULL;
	struct hook hook;

	hook_begin(&hook);
	note = hook_beside(hook.candidate, ANSWERED_NOTE);
	if (!file_exists(note) || probe(&error) == 0)
		return EXIT_SUCCESS;
	printf("%s with the new files, but the same probe passed with the old ones\n",
	       buffer_text(&error));
	return EXIT_REFUSED;
}

int probe_command(probe_function *probe)
{
	AUTO_BUFFER struct buffer error = {0};

	if (probe(&error) == 0)
		return EXIT_SUCCESS;
	puts(buffer_text(&error));
	return EXIT_FAILURE;
}
