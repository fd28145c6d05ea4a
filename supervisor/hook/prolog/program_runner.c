/* The runner of a key that takes one program, such as TaskProlog. It becomes the script, so Slurm
 * gets the script's own output and exit code. */
#include "hook/prolog/program_runner.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/in_job.h"
#include "hook/common/init_client.h"
#include "hook/common/named_scripts.h"
#include "hook/common/scripts.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

void program_runner_find_fetched(const char *runner, struct fileset *scripts)
{
	AUTO_CONF struct conf conf = {0};

	if (!file_exists(LIVE_CONF) && conf_read(&conf, FETCHED_CONF_DIR, SLURM_CONF, NULL) == 0)
		named_scripts_unpack(&conf, runner, scripts);
}

int program_runner_command(const struct file *script, struct list *argv)
{
	int fd = memfd_create(path_name(script->path), 0);

	if (fd >= 0 && file_write_fd(fd, script->content.data, script->content.length) < 0)
		descriptor_close(&fd);
	script_interpreter(buffer_text(&script->content), argv);
	list_adopt(argv, string_format("/proc/self/fd/%d", fd));
	return fd;
}

/* The script gets its path inside the generation, so `dirname $0` finds files of the same set. */
static int command_for_mounted(const char *directory, const char *name, struct list *argv)
{
	AUTO_BUFFER struct buffer text = {0};
	int result = file_read_in(directory, name, &text);

	script_interpreter(buffer_text(&text), argv);
	list_adopt(argv, path_join(directory, name));
	return result;
}

/* Slurm gives some programs an argv[0] of its own choosing. */
const char *program_runner_name(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const char *name = path_name((const char *)getauxval(AT_EXECFN));

	return named_scripts_is_program_runner(name) ? name : NULL;
}

/* The init is not PID 1 in a container that shares its PID namespace, but it is always an ancestor.
 */
static int end_container(void)
{
	AUTO_FREE char *role = init_client_status_value("/role");
	struct process process;

	if (!text_equal(role, "compute"))
		return EXIT_FAILURE;
	in_job_join_log("slurmd");
	for (pid_t pid = getppid(); process_read(pid, &process); pid = process.parent) {
		if (!text_equal(process.name, "slurm-init"))
			continue;
		fputs("Slurm asks for a reboot, so the container ends\n", stderr);
		return kill(pid, SIGTERM) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	return EXIT_FAILURE;
}

int program_runner_run(char **argv)
{
	const char *runner = program_runner_name();
	AUTO_FREE char *directory = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FILESET struct fileset fetched = {0};
	AUTO_LIST struct list mounted = {0};
	AUTO_LIST struct list command = {0};

	program_runner_find_fetched(runner, &fetched);
	if (directory != NULL)
		named_scripts_list(directory, runner, &mounted);
	/* A daemon names the runner until it has taken a config that has dropped the script. */
	if (fetched.count + mounted.count == 0)
		return text_equal(runner, REBOOT_RUNNER) ? end_container() : EXIT_SUCCESS;
	if ((fetched.count > 0 ? program_runner_command(fetched.files, &command)
			       : command_for_mounted(directory, mounted.items[0], &command)) < 0) {
		fprintf(stderr, "%s: cannot read the script: %m\n", runner);
		return CHILD_CANNOT_RUN;
	}
	for (size_t i = 1; argv[0] != NULL && argv[i] != NULL; i++)
		list_add(&command, argv[i]);
	program_exec(command.items);
}
