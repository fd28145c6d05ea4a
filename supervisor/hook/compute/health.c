/* Running the health checks: at the start, at an interval, and after each job. A round only leaves
 * its result in SELF_UNHEALTHY_FILE; reconcile_node() drains or resumes the node. */
#include "hook/compute/health.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/health_settings.h"
#include "hook/common/in_job.h"
#include "hook/common/init_client.h"
#include "hook/common/scripts.h"
#include "hook/common/self.h"
#include "hook/common/settings.h"
#include "hook/compute/reconcile_node.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/script.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

/* IN_RUN_DIR: when the last round `began`, for which `event`, and with which `scripts`. */
#define ROUND_FILE SELF_DIRECTORY "health-round"
#define LOCK_FILE "health.lock"

/* The process group of the script that runs now, or 0. */
static volatile sig_atomic_t running_group;

static struct health_settings read_settings(const char *scripts)
{
	AUTO_FREE char *sources = hook_sources(scripts, HEALTH_WATCH);
	struct health_settings settings;

	settings_read(sources, &health_settings_table, &settings, NULL);
	return settings;
}

/* The settings are copied among the files, so that a change to them alone restarts the service. */
int health_check_scripts(char **argv)
{
	AUTO_BUFFER struct buffer settings = {0};
	AUTO_FREE char *sources = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	scripts_check_all(&hook);
	sources = hook_sources(hook.candidate, HEALTH_WATCH);
	if (!scripts_are_in(hook.candidate))
		hook_turn_off(&hook, NULL);
	else if (file_read_in(sources, SETTINGS_FILE, &settings) == 0)
		hook_write(&hook, ".settings", settings.data, 0644);
	return hook_conclude(&hook);
}

static const char *last_line(struct buffer *output)
{
	const char *start;

	buffer_trim_end(output);
	start = strrchr(buffer_text(output), '\n');
	for (size_t i = 0; i < output->length; i++)
		if (iscntrl((unsigned char)output->data[i]))
			output->data[i] = ' ';
	return start != NULL ? start + 1 : buffer_text(output);
}

/* Adds why to `failure` if the script fails. */
static void run_script(const char *scripts, const char *name, const struct list *environment,
		       int64_t timeout_ms, struct buffer *failure)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_CHILD struct child child = CHILD_NONE;
	AUTO_LIST struct list argv = {0};
	const char *message;
	int code;

	file_read_in(scripts, name, &text);
	script_interpreter(buffer_text(&text), &argv);
	list_adopt(&argv, path_join(scripts, name));
	child_start(&child, argv.items, environment, timeout_ms);
	running_group = child.pid;
	code = child_wait(&child);
	running_group = 0;
	if (code == 0)
		return;
	message = last_line(&child.output);
	buffer_printf(failure, "health check %s: ", name);
	if (code == CHILD_TIMED_OUT)
		buffer_printf(failure, "no result after %jd s", (intmax_t)timeout_ms / 1000);
	else if (*message != '\0')
		buffer_add(failure, message);
	else if (code == CHILD_KILLED)
		buffer_add(failure, "killed by a signal");
	else
		buffer_printf(failure, "exit code %d", code);
}

static void run_scripts(const char *scripts, const char *event, struct buffer *failure)
{
	AUTO_FREE char *generation = path_parent(scripts);
	AUTO_CLOSE int kept = tree_lock(generation);
	int64_t timeout_ms = read_settings(scripts).timeout_ms;
	AUTO_LIST struct list environment = {0};
	AUTO_LIST struct list names = {0};

	list_adopt(&environment, string_format("SLURM_INIT_HEALTH_EVENT=%s", event));
	list_adopt(&environment, string_format("SLURMD_NODENAME=%s", self_name()));
	tree_list(scripts, &names);
	for (size_t i = 0; i < names.count && failure->length == 0; i++)
		if (scripts_is_script(names.items[i]))
			run_script(scripts, names.items[i], &environment, timeout_ms, failure);
}

/* Returns whether the node has to be reconciled: its health has changed, or someone may have
 * resumed it while it is unhealthy. */
static bool record_result(const struct buffer *failure)
{
	AUTO_BUFFER struct buffer former = {0};

	state_file_read(IN_RUN_DIR, SELF_UNHEALTHY_FILE, &former);
	if (!buffer_equal(&former, failure))
		fprintf(stderr, "%s\n",
			failure->length > 0 ? failure->data : "the health checks pass again");
	if (failure->length > 0)
		state_file_write(IN_RUN_DIR, SELF_UNHEALTHY_FILE, failure, NULL);
	else
		state_file_remove(IN_RUN_DIR, SELF_UNHEALTHY_FILE);
	return former.length + failure->length > 0;
}

/* Rounds run one at a time, and jobs that end together share one. Returns as record_result(). */
static bool run_round(const char *event)
{
	int64_t asked_ms = clock_now_ms();
	AUTO_FREE char *lock_path = path_join(paths_runtime(), LOCK_FILE);
	AUTO_CLOSE int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	AUTO_BUFFER struct buffer round = {0};
	AUTO_BUFFER struct buffer failure = {0};
	AUTO_FREE char *scripts = NULL;

	flock(lock, LOCK_EX);
	scripts = realpath(HEALTH_SCRIPTS, NULL);
	state_file_read(IN_RUN_DIR, ROUND_FILE, &round);
	if (record_get_number(&round, "began") > asked_ms)
		return state_file_read(IN_RUN_DIR, SELF_UNHEALTHY_FILE, NULL);
	buffer_free(&round);
	record_put_number(&round, "began", clock_now_ms());
	record_put(&round, "event", event);
	record_put(&round, "scripts", scripts);
	if (scripts != NULL)
		run_scripts(scripts, event, &failure);
	state_file_write(IN_RUN_DIR, ROUND_FILE, &round, NULL);
	return record_result(&failure);
}

bool health_check_at_start(void)
{
	return !scripts_are_in(HEALTH_SCRIPTS) || !run_round("start");
}

/* The service slurm-node tries again if the controller does not answer now. */
static void check_and_report(const char *event)
{
	AUTO_BUFFER struct buffer why = {0};

	if (!run_round(event))
		return;
	reconcile_node(false, &why);
	init_client_signal(AGENT_SERVICE, SIGHUP);
}

/* The epilog runs this. Until it ends, Slurm gives the job's CPUs to no other. */
int health_after_job(char **argv)
{
	(void)argv;
	in_job_join_log("slurmd");
	check_and_report("job");
	return EXIT_SUCCESS;
}

/* The watch's `run`. With no script left, the service is off, and the last result must go. */
int health_after_change(char **argv)
{
	(void)argv;
	if (!scripts_are_in(HEALTH_SCRIPTS))
		check_and_report("change");
	return EXIT_SUCCESS;
}

/* The launcher's signal reaches only the service's own process group. */
static void stop_with_script(int number)
{
	(void)number;
	if (running_group > 0)
		kill(-running_group, SIGKILL);
	_exit(EXIT_SUCCESS);
}

/* The service slurm-health, which a change to the scripts or their settings restarts. */
int health_service(char **argv)
{
	AUTO_FREE char *scripts = realpath(HEALTH_SCRIPTS, NULL);
	int64_t interval_ms = read_settings(text_or(scripts, HEALTH_SCRIPTS)).interval_ms;
	AUTO_BUFFER struct buffer round = {0};

	(void)argv;
	signal(SIGTERM, stop_with_script);
	state_file_read(IN_RUN_DIR, ROUND_FILE, &round);
	if (text_equal(record_get(&round, "event"), "start") &&
	    text_equal(record_get(&round, "scripts"), scripts))
		state_file_remove(IN_RUN_DIR, ROUND_FILE);
	else
		check_and_report("change");
	if (interval_ms == 0)
		return pause();
	for (;;) {
		clock_sleep(interval_ms);
		check_and_report("interval");
		/* A script that ran out of time was killed, but not waited for. */
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
	}
}
