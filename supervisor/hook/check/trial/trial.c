/* The trial: a real slurmctld starts on a copy of the candidate, in a sandbox, and stops again. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hook/check/trial/sandbox.h"
#include "hook/check/trial/trial_config.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

#define STARTED "Running as primary controller"
#define STOPPING "Saving all slurm state"

enum { TRIAL_TIMEOUT_MS = 15000, RESIGNAL_MS = 5, MOST_SIGNALS = 200, EXIT_NO_TRIAL = 126 };

enum outcome { TRIAL_PASSED, TRIAL_FAILED, TRIAL_INCONCLUSIVE };

static _Noreturn void become_trial(const char *directory)
{
	char *program = program_find("slurmctld");
	char *conf = path_join(directory, SLURM_CONF);
	char *resolver = paths_installed("lib/slurm-init/resolver.so");
	const char *argv[] = {program, "-D", "-i", NULL};
	struct buffer error = {0};

	/* It has no use for the container's environment, which may hold secrets. */
	clearenv();
	setenv("SLURM_CONF", conf, 1);
	setenv("LD_PRELOAD", resolver, 1);
	if (program == NULL)
		buffer_line(&error, "there is no slurmctld here");
	else if (!file_exists(resolver) || chdir(directory) < 0)
		buffer_line(&error, "cannot use %s: %m", resolver);
	else if (sandbox_enter(program, directory, &error) == 0)
		program_exec((char *const *)argv);
	fputs(error.data, stderr);
	_exit(EXIT_NO_TRIAL);
}

/* Waits until the child prints the text or ends. Returns false if the time runs out first. */
static bool await_output(struct child *child, const char *text, int64_t end_ms)
{
	while (child->fd >= 0 && strstr(buffer_text(&child->output), text) == NULL) {
		struct pollfd output = {child->fd, POLLIN, 0};

		if (poll(&output, 1, clock_timeout(end_ms)) == 0)
			return false;
		child_read(child);
	}
	return true;
}

/* A signal that comes just as slurmctld enters its main loop is only noticed at the next full
 * second, so it is repeated. Returns as child_wait() does. */
static int stop(struct child *child)
{
	int code;

	for (int sent = 0; child->pid > 0 && sent < MOST_SIGNALS; sent++) {
		kill(child->pid, SIGTERM);
		if (await_output(child, STOPPING, clock_now_ms() + RESIGNAL_MS))
			break;
	}
	code = child_wait(child);
	/* If we were slow to read, the last SIGTERM may have come after slurmctld removed its
	 * handler. */
	if (WIFSIGNALED(child->status) && WTERMSIG(child->status) == SIGTERM &&
	    strstr(buffer_text(&child->output), STOPPING) != NULL)
		return 0;
	return code;
}

/* Some plugins load after it says that it runs, so it must also stop cleanly. */
static enum outcome try_config(const struct review *review, const struct config *config,
			       const char *name, struct buffer *output)
{
	AUTO_FREE char *directory = path_join(review->scratch, name);
	AUTO_CHILD struct child child = CHILD_NONE;
	pid_t group;
	int code;

	if (trial_config_write(review, config, TRIAL_CONFIG_SLURMCTLD, directory) < 0) {
		buffer_printf(output, "cannot write to %s: %m", directory);
		return TRIAL_INCONCLUSIVE;
	}
	if (child_fork(&child, TRIAL_TIMEOUT_MS))
		become_trial(directory);
	group = child.pid;
	await_output(&child, STARTED, child.deadline_ms);
	code = stop(&child);
	if (group > 0)
		kill(-group, SIGKILL);
	buffer_add(output, code == CHILD_TIMED_OUT ? "it timed out" : buffer_text(&child.output));
	if (code == CHILD_TIMED_OUT || code == EXIT_NO_TRIAL || code == CHILD_CANNOT_RUN)
		return TRIAL_INCONCLUSIVE;
	return code == 0 && strstr(output->data, STARTED) != NULL ? TRIAL_PASSED : TRIAL_FAILED;
}

/* A failure counts only if a config that is known to be good passes. */
static bool control_passes(const struct review *review)
{
	AUTO_BUFFER struct buffer output = {0};
	struct config minimal = {0};
	enum outcome outcome;

	conf_append(&minimal.conf, SLURM_CONF, 1, "ClusterName=trial\nNodeName=node\n");
	outcome = try_config(review, review->has_now ? &review->now : &minimal, "control", &output);
	conf_free(&minimal.conf);
	return outcome == TRIAL_PASSED;
}

static int give_no_verdict(struct review *review, const char *why)
{
	buffer_line(&review->hook->notes, "the trial was inconclusive: %s", why);
	return 0;
}

static void pass_on_warnings(struct review *review, char *output)
{
	AUTO_BUFFER struct buffer kept = {0};
	char *line;

	while ((line = text_next_line(&output)) != NULL)
		if (!review->draws_topology || strstr(line, "lookup failure for node") == NULL)
			buffer_printf(&kept, "%s\n", line);
	trial_config_explain(review, buffer_text(&kept), &review->hook->notes);
}

int trial_run(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_BUFFER struct buffer output = {0};
	enum outcome outcome;

	if (!plugins_has(&review->next.conf, "auth/none"))
		return give_no_verdict(review, "this Slurm was built without auth/none");
	outcome = try_config(review, &review->next, "next", &output);
	if (outcome == TRIAL_INCONCLUSIVE)
		return give_no_verdict(review, output.data);
	if (outcome == TRIAL_PASSED) {
		pass_on_warnings(review, output.data);
		return 0;
	}
	if (!control_passes(review))
		return give_no_verdict(review, review->has_now ? "the config in force fails it too"
							       : "even a minimal config fails it");
	trial_config_explain(review, output.data, &hook->rejections);
	if (hook->rejections.length == 0)
		buffer_line(&hook->rejections,
			    "slurmctld does not start on it, and does not say why");
	return -1;
}
