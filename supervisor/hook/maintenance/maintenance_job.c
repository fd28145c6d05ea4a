/* The batch job that runs a window's command: writing its script, and running it on the node. */
#include "hook/maintenance/maintenance_job.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "hook/common/in_job.h"
#include "lib/base/account.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/process.h"
#include "lib/base/record.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

#define PAYLOAD_MARK "\n# "

char *maintenance_job_script(const struct window *window, const char *node)
{
	AUTO_BUFFER struct buffer record = {0};
	struct buffer script = {0};

	record_put(&record, "window", window->entry.name);
	record_put(&record, "node", node);
	record_put(&record, "user", window->user != NULL ? window->user : "root");
	record_put_list(&record, "command", &window->command);
	record_put(&record, "script", window->script);
	buffer_add(&script, "#!/bin/sh\nexport PATH=" USUAL_PATH
			    "\nexec slurm-init-hook maintenance job \"$0\"" PAYLOAD_MARK);
	for (size_t i = 0; i < record.length; i++)
		buffer_printf(&script, "%02x", (unsigned char)record.data[i]);
	buffer_add(&script, "\n");
	return buffer_take(&script);
}

bool maintenance_job_unpack(const char *script, struct buffer *record)
{
	const char *at = strstr(script, PAYLOAD_MARK);

	if (at == NULL)
		return false;
	at += strlen(PAYLOAD_MARK);
	for (size_t pairs = strspn(at, "0123456789abcdef") / 2; pairs > 0; pairs--, at += 2) {
		char byte = (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16);

		buffer_append(record, &byte, 1);
	}
	return record_get(record, "window") != NULL && record_get(record, "node") != NULL &&
	       record_get(record, "user") != NULL;
}

/* sbatch lets only root submit for another user, so a controller that is not root needs sudo. */
static int run_as_root(const char *path)
{
	AUTO_FREE char *self = paths_installed("bin/slurm-init-hook");
	const char *argv[] = {"sudo", "-n", self, "maintenance", "job", path, NULL};
	int code = program_run((char *const *)argv);

	return code == EXIT_FAILURE || code == CHILD_CANNOT_RUN ? MAINTENANCE_JOB_DENIED : code;
}

/* The descriptor stays open for the interpreter. */
static int stage_script(const char *script, struct list *argv, struct buffer *error)
{
	AUTO_BUFFER struct buffer text = {0};
	int fd = memfd_create("maintenance", 0);

	buffer_add(&text, script);
	text_normalise(&text);
	if (fd < 0 || file_write_fd(fd, text.data, text.length) < 0)
		return buffer_line(error, "cannot stage the script: %m");
	script_interpreter(buffer_text(&text), argv);
	list_adopt(argv, string_format("/proc/self/fd/%d", fd));
	return 0;
}

static _Noreturn void become_command(const struct buffer *record)
{
	const char *script = record_get(record, "script");
	struct buffer error = {0};
	struct list argv = {0};
	struct account account;

	signals_reset();
	setenv("MAINTENANCE_WINDOW", record_get(record, "window"), 1);
	setenv("SLURMD_NODENAME", record_get(record, "node"), 1);
	record_get_list(record, "command", &argv);
	if (account_find(record_get(record, "user"), &account, &error) == 0 &&
	    account_become(&account, &error) == 0 &&
	    (script == NULL || stage_script(script, &argv, &error) == 0) && argv.count > 0)
		program_exec(argv.items);
	fprintf(stderr, "%s\n", buffer_text(&error));
	_exit(CHILD_CANNOT_RUN);
}

static int run_command(const struct buffer *record)
{
	const char *window = record_get(record, "window");
	AUTO_FREE char *outcome = NULL;
	AUTO_FREE char *reason = NULL;
	int status = 0;
	pid_t child;

	/* The job's own output goes to /dev/null, as a node may have no writable directory. */
	in_job_join_log("slurmd");
	fprintf(stderr, "maintenance %s begins\n", window);
	child = fork();
	if (child == 0)
		become_command(record);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return MAINTENANCE_JOB_FAILED;
	outcome = process_describe_status(status);
	fprintf(stderr, "maintenance %s ended with %s\n", window, outcome);
	if (status == 0)
		return EXIT_SUCCESS;
	/* Drains from inside the job, so that no other job starts on a half-maintained node. */
	reason = string_format("maintenance %s failed: %s", window, outcome);
	in_job_drain(record_get(record, "node"), reason);
	return MAINTENANCE_JOB_FAILED;
}

int maintenance_job_run(const char *path)
{
	AUTO_BUFFER struct buffer script = {0};
	AUTO_BUFFER struct buffer record = {0};
	const struct passwd *own = getpwuid(geteuid());

	if (file_read(path, &script) < 0 ||
	    !maintenance_job_unpack(buffer_text(&script), &record)) {
		fprintf(stderr, "%s is not a maintenance job's script\n", path);
		return MAINTENANCE_JOB_FAILED;
	}
	/* At the time limit Slurm signals every process. This one must live to report. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	if (geteuid() == 0 ||
	    (own != NULL && text_equal(own->pw_name, record_get(&record, "user"))))
		return run_command(&record);
	return run_as_root(path);
}
