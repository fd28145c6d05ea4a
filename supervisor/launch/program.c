/* The launcher's child: prepares the service's environment, then executes its program. */
#include "launch/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/notify.h"
#include "launch/packages.h"
#include "lib/base/account.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/limits.h"
#include "lib/base/script.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

enum { ABOVE_ANY_READY_FD = 256 };

static void apply_environment(const struct buffer *launch)
{
	/* Not freed: the environment points into it. */
	struct list settings = {0};

	record_get_list(launch, "env", &settings);
	environment_apply(&settings);
}

int program_assume_identity(const struct buffer *launch, struct buffer *error)
{
	struct account account;

	if (account_find(record_get(launch, "user"), &account, error) < 0 ||
	    account_become(&account, error) < 0)
		return -1;
	apply_environment(launch);
	return 0;
}

static int change_owner(const char *path, const struct account *account, struct buffer *error)
{
	if (geteuid() == 0 && lchown(path, account->uid, account->gid) < 0)
		return buffer_line(error, "cannot give %s to uid %u: %m", path, account->uid);
	return 0;
}

static int make_directories(const struct buffer *launch, const struct account *account,
			    struct buffer *error)
{
	AUTO_LIST struct list paths = {0};
	struct stat status;

	record_get_list(launch, "directories", &paths);
	FOR_EACH(const char, path, &paths) {
		if (directory_make(path, 0755) < 0 || stat(path, &status) < 0)
			return buffer_line(error, "cannot make %s: %m", path);
		if (status.st_uid != account->uid && change_owner(path, account, error) < 0)
			return -1;
	}
	return 0;
}

static int stage_script(const char *script, const struct account *account, struct list *argv,
			struct buffer *error)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, script);
	text_normalise(&text);
	unlink(LAUNCH_SCRIPT);
	if (file_write(LAUNCH_SCRIPT, text.data, text.length, 0600) < 0)
		return buffer_line(error, "cannot write the script: %m");
	script_interpreter(text.data, argv);
	list_adopt(argv, realpath(LAUNCH_SCRIPT, NULL));
	return change_owner(LAUNCH_SCRIPT, account, error);
}

/* Only the service's own user can write to the socket, so nobody else can report it ready. */
static int offer_notify_socket(const struct account *account, struct buffer *error)
{
	AUTO_FREE char *path = realpath(NOTIFY_SOCKET_NAME, NULL);

	if (path == NULL)
		return buffer_line(error, "there is no notify socket: %m");
	setenv("NOTIFY_SOCKET", path, 1);
	return change_owner(path, account, error);
}

static void apply_limits(const struct buffer *launch)
{
	AUTO_LIST struct list names = {0};
	AUTO_LIST struct list values = {0};
	struct limit limit;

	record_get_list(launch, "limit.name", &names);
	record_get_list(launch, "limit.value", &values);
	for (size_t i = 0; i < MIN(names.count, values.count); i++)
		if (limit_parse(names.items[i], values.items[i], &limit))
			limit_apply(&limit);
}

static int prepare(const struct buffer *launch, struct list *argv, struct buffer *error)
{
	const char *script = record_get(launch, "script");
	AUTO_LIST struct list packages = {0};
	struct account account;

	/* Packages come first: one of them may create the user. */
	apply_environment(launch);
	record_get_list(launch, "packages", &packages);
	if (packages_provide(&packages, script, error) < 0 ||
	    account_find(record_get(launch, "user"), &account, error) < 0 ||
	    make_directories(launch, &account, error) < 0)
		return -1;
	/* The service must own its output FIFO to open /dev/stdout, as many programs do. */
	if (change_owner(LAUNCH_OUTPUT, &account, error) < 0)
		return -1;
	if (script != NULL && stage_script(script, &account, argv, error) < 0)
		return -1;
	if (record_get_number(launch, "ready.notify") && offer_notify_socket(&account, error) < 0)
		return -1;
	record_get_list(launch, "command", argv);
	if (argv->count == 0)
		list_add(argv, "true");
	record_get_list(launch, "args", argv);
	apply_limits(launch);
	if (chdir("/") < 0)
		return buffer_line(error, "cannot change to /: %m");
	return program_assume_identity(launch, error);
}

static int offer_ready_fd(int ready_fd, int number)
{
	if (ready_fd == number)
		return fcntl(ready_fd, F_SETFD, 0);
	return ready_fd < 0 ? 0 : dup2(ready_fd, number);
}

void program_become(const struct buffer *launch, int failure_fd, int ready_fd)
{
	struct list argv = {0}, before = {0};
	struct buffer error = {0};
	int code = EXIT_FAILURE;

	if (ready_fd >= 0)
		failure_fd = fcntl(failure_fd, F_DUPFD_CLOEXEC, ABOVE_ANY_READY_FD);
	record_get_list(launch, "before", &before);
	if (prepare(launch, &argv, &error) < 0) {
		fprintf(stderr, "%s\n", error.data);
	} else if ((code = before.count > 0 ? program_run(before.items) : 0) == 0) {
		offer_ready_fd(ready_fd, (int)record_get_number(launch, "ready.fd"));
		execvp(argv.items[0], argv.items);
		fprintf(stderr, "cannot run %s: %m\n", argv.items[0]);
		code = CHILD_CANNOT_RUN;
	}
	file_write_fd(failure_fd, "!", 1);
	_exit(code);
}
