/* slurmd's gate. To reload, slurmd executes its own argv[0]; if that program fails, it carries on
 * as before. Its argv[0] names this program, which becomes the real slurmd when that is safe. The
 * controller sends a new config straight into a configless slurmd's cache, so the gate checks that,
 * and to refuse it puts the old files back. */
#include "hook/compute/slurmd_gate.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/bundle.h"
#include "hook/common/commands.h"
#include "hook/common/fetched.h"
#include "hook/common/gate_files.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/compute/late_reload.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

/* A link to the real slurmd. */
#define PROGRAM_LINK "/run/slurmd.program"
/* slurmd sets this for its successor, which then fetches nothing. It has that effect at a start
 * too. */
#define CACHE_VARIABLE "SLURMD_RECONF_CONF_CACHE"
/* The pid of the slurmd that runs, which its successor inherits. Set if the gate checks configs. */
#define PID_VARIABLE "SLURM_INIT_GATE_PID"

/* slurmd keeps its cache in SlurmdSpoolDir, where %n is the node's name and %h the host's. */
static char *cache_directory(const struct buffer *bundle)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer path = {0};

	bundle_read_conf(bundle, &conf);
	for (const char *at = keys_value(&conf, "SlurmdSpoolDir"); *at != '\0'; at++) {
		if (text_starts(at, "%n") || text_starts(at, "%h"))
			buffer_add(&path, *++at == 'n' ? self_name() : identity_host());
		else
			buffer_append(&path, at, 1);
	}
	return string_format("%s%s/conf-cache", *buffer_text(&path) == '/' ? "" : "/",
			     buffer_text(&path));
}

/* Returns whether the last slurmd has failed on the config that worked before. It is slurm-link
 * that notes a success, so without that service nothing is known. */
static bool note_failed_try(struct fetched *state)
{
	bool was_good = buffer_equal(&state->tried, &state->good);

	if (state->tried_pid == 0)
		return false;
	state->tried_pid = 0;
	if (!init_client_service_is(LINK_SERVICE, "ready"))
		return false;
	state->start_failed = true;
	if (state->tried.length > 0 && !was_good)
		fetched_note_refusal(state, &state->tried, "slurmd does not start on it", true);
	return was_good;
}

/* With no connection to slurm-link, a restart is the only way to get a config that was missed. */
bool slurmd_gate_restore(void)
{
	AUTO_FETCHED struct fetched state = fetched_open();
	const struct buffer *bundle = state.next.length > 0 ? &state.next : &state.good;
	AUTO_BUFFER struct buffer notice = {0};
	AUTO_FREE char *cache = NULL;
	bool good_has_failed = note_failed_try(&state);

	if (bundle->length == 0)
		return false;
	cache = cache_directory(bundle);
	if (bundle_unpack(bundle, cache) < 0 || link_replace(FETCHED_CONF_DIR, cache) < 0) {
		fprintf(stderr, "cannot put the config in %s: %m\n", cache);
		return false;
	}
	return state.next.length > 0 || link_read_notice(&notice) ||
	       (!good_has_failed && (state.start_failed || *state.refusal.digest != '\0')) ||
	       !self_finds_controller(NULL);
}

static _Noreturn void become_slurmd(char **argv)
{
	AUTO_FREE char *program = link_read(PROGRAM_LINK);

	execv(text_or(program, PROGRAM_LINK), argv);
	fprintf(stderr, "cannot run %s: %m\n", text_or(program, PROGRAM_LINK));
	_exit(CHILD_CANNOT_RUN);
}

static void note_try(struct fetched *state, const struct buffer *bundle)
{
	AUTO_FREE char *pid = string_format("%d", getpid());

	fetched_note_try(state, bundle);
	setenv(PID_VARIABLE, pid, 1);
}

static void note_start(bool restored)
{
	AUTO_FREE char *cache = realpath(FETCHED_CONF_DIR, NULL);
	AUTO_BUFFER struct buffer bundle = {0};
	AUTO_FETCHED struct fetched state = fetched_open();

	if (restored && cache != NULL) {
		bundle_read(&bundle, cache, "compute");
		setenv(CACHE_VARIABLE, cache, 1);
	}
	buffer_free(&state.next);
	note_try(&state, &bundle);
}

void slurmd_gate_enter(struct list *command, bool configless, bool restored)
{
	char *program = program_find(command->items[0]);
	bool has_gate = program != NULL && link_replace(PROGRAM_LINK, program) == 0;

	if (has_gate && configless && !init_client_service_is(LINK_SERVICE, ""))
		note_start(restored);
	link_wake();
	if (!has_gate)
		program_exec(command->items);
	command->items[0] = paths_installed(SLURMD_GATE_LINK);
	become_slurmd(command->items);
}

/* Returns whether the new slurmd may start. */
static bool review_reload(const char *cache)
{
	AUTO_FETCHED struct fetched state = fetched_open();
	AUTO_BUFFER struct buffer bundle = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_BUFFER struct buffer notice = {0};

	if (state.tried_pid != 0 && state.tried.length > 0 &&
	    state.tried_pid == strtol(text_or(getenv(PID_VARIABLE), ""), NULL, 10))
		fetched_note_success(&state);
	bundle_read(&bundle, cache, "compute");
	/* This reload shows whether slurmd runs on it, so no start has to. */
	if (buffer_equal(&bundle, &state.next))
		buffer_free(&state.next);
	if (state.good.length > 0 && !buffer_equal(&bundle, &state.good) &&
	    fetched_check_once(&bundle, &state.good, &why) < 0) {
		fprintf(stderr, "%s\n", why.data);
		fetched_note_refusal(&state, &bundle, why.data, false);
		bundle_unpack(&state.good, cache);
		return false;
	}
	/* Otherwise slurm-link knows whether the controller still runs what was refused. */
	if (!link_read_notice(&notice))
		fetched_forget_refusal(&state);
	note_try(&state, &bundle);
	return true;
}

/* This process ends without becoming a slurmd, which must not count as a failure of the config. */
static void withdraw_try(void)
{
	AUTO_FETCHED struct fetched state = fetched_open();

	if (state.tried_pid == getpid())
		state.tried_pid = 0;
}

/* slurmd also executes its argv[0] to launch each script. */
int slurmd_gate_command(char **argv)
{
	const char *cache = getenv(CACHE_VARIABLE);
	bool checks = cache != NULL && getenv(PID_VARIABLE) != NULL;
	bool passes;

	if (getenv("SLURMD_RECONF_PARENT_FD") == NULL || text_equal(argv[1], GATE_SCRIPT_LAUNCHER))
		become_slurmd(argv);
	passes = !checks || review_reload(cache);
	if (checks)
		link_wake();
	if (!passes)
		return EXIT_FAILURE;
	if (!late_reload_await_scripts())
		become_slurmd(argv);
	if (checks)
		withdraw_try();
	init_client_signal("slurmd", SIGHUP);
	return EXIT_SUCCESS;
}
