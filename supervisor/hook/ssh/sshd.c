/* The running sshd: what it needs before a start, and its users' keys. */
#include "hook/ssh/sshd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/commands.h"
#include "hook/ssh/host_keys.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* A stored config may name generated keys, whose modes a volume's fsGroup has changed since. */
int sshd_prepare(char **argv)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer said = {0};
	AUTO_LIST struct list paths = {0};

	(void)argv;
	directory_make("/run/sshd", 0755);
	file_read(SSHD_DIR "/" SSHD_MAIN_FILE, &text);
	if (strstr(buffer_text(&text), "HostKey \"" SSHD_DIR) != NULL ||
	    host_keys_provide(&paths, &said, &said) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", said.data);
	return EXIT_FAILURE;
}

/* A command, because sshd refuses a keys file below a directory that others may write, as /run is.
 */
int sshd_authorized_keys(char **argv)
{
	const char *from_directory[] = {"sss_ssh_authorizedkeys", "--", argv[1], NULL};
	AUTO_FREE char *path =
		argv[1] != NULL ? path_join(SSHD_DIR "/authorized_keys", argv[1]) : NULL;
	AUTO_BUFFER struct buffer keys = {0};

	if (path == NULL || strchr(argv[1], '/') != NULL)
		return EXIT_FAILURE;
	file_read(path, &keys);
	text_normalise(&keys);
	puts(buffer_text(&keys));
	fflush(stdout);
	if (file_exists("/var/lib/sss/pipes/ssh"))
		program_run((char *const *)from_directory);
	return EXIT_SUCCESS;
}
