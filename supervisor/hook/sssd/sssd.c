/* The running sssd: what it needs before a start, and whether it answers. */
#include "hook/sssd/sssd.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/commands.h"
#include "hook/sssd/directory.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"

#define SSSD_STATE "/var/lib/sss"

enum { LOOKUP_TIMEOUT_MS = 8000 };

int sssd_probe(struct buffer *error)
{
	AUTO_CLOSE int pipe = socket_connect(SSSD_STATE "/pipes/nss", SOCK_STREAM);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list canaries = {0};
	AUTO_LIST struct list settings = {0};

	if (pipe < 0)
		return buffer_line(error, "sssd does not listen");
	/* The memory cache would answer even with sssd gone. */
	list_add(&settings, "SSS_NSS_USE_MEMCACHE=NO");
	file_read(SSSD_DIR "/" SSSD_CANARY_FILE, &text);
	list_split(&canaries, buffer_text(&text), "\n");
	for (size_t i = 0; i < canaries.count; i++) {
		const char *argv[] = {"getent",		 "-s", "sss", "--", "passwd",
				      canaries.items[i], NULL};

		if (child_run(argv, &settings, LOOKUP_TIMEOUT_MS, NULL) != 0)
			return buffer_line(error, "the canary user %s does not resolve",
					   canaries.items[i]);
	}
	return 0;
}

/* A warm cache resolves the canary even with a wrong password, so new files start with none. After
 * a mere crash it is kept, to ride out a directory that is away. */
static void clear_cache_on_new_files(void)
{
	AUTO_FREE char *note = path_join(paths_runtime(), "sssd-generation");
	AUTO_FREE char *last = file_read_line(note);
	AUTO_FREE char *generation = realpath(SSSD_DIR, NULL);
	AUTO_LIST struct list names = {0};

	if (generation == NULL || text_equal(last, generation))
		return;
	directory_list(SSSD_STATE "/db", &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(SSSD_STATE "/db", names.items[i]);

		if (text_ends(path, ".ldb"))
			unlink(path);
	}
	file_write_text(note, generation, 0644);
}

int sssd_prepare(char **argv)
{
	static const struct {
		const char *path;
		mode_t mode;
	} directories[] = {
		{SSSD_STATE "/db", 0700},      {SSSD_STATE "/mc", 0755},
		{SSSD_STATE "/pipes", 0755},   {SSSD_STATE "/pipes/private", 0750},
		{SSSD_STATE "/pubconf", 0755}, {"/run/sssd", 0755},
	};

	(void)argv;
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		if (directory_make(directories[i].path, directories[i].mode) < 0 ||
		    access(directories[i].path, W_OK) < 0) {
			fprintf(stderr,
				"cannot write to %s: %m; mount an emptyDir at " SSSD_STATE "\n",
				directories[i].path);
			return EXIT_FAILURE;
		}
	}
	/* If a stale one names any live process, sssd exits, with code 0. */
	unlink("/run/sssd.pid");
	unlink("/run/sssd/sssd.pid");
	clear_cache_on_new_files();
	return EXIT_SUCCESS;
}

int sssd_ready(char **argv)
{
	(void)argv;
	return probe_command(sssd_probe);
}

int sssd_verify(char **argv)
{
	(void)argv;
	return verify_command(sssd_probe);
}
