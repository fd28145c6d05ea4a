/* A temporary directory for a command that a person runs. */
#include "hook/common/scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/log.h"

static void mask_signals(int how)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(how, &set, NULL);
}

char *scratch_make(void)
{
	const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", "/run"};

	umask(022);
	mask_signals(SIG_BLOCK);
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		char *path =
			places[i] != NULL ? path_join(places[i], "slurm-init-check.XXXXXX") : NULL;

		/* A check may run a program as another user. */
		if (path != NULL && mkdtemp(path) != NULL && chmod(path, 0711) == 0)
			return path;
		free(path);
	}
	log_error("cannot make a scratch directory: %m; set TMPDIR to a writable one");
	mask_signals(SIG_UNBLOCK);
	return NULL;
}

void scratch_remove(char *path)
{
	tree_remove(path);
	free(path);
	mask_signals(SIG_UNBLOCK);
}
