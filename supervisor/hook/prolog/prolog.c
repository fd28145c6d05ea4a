/* The check of the four script mounts, and the runner that slurm.conf names as Prolog, Epilog,
 * PrologSlurmctld and EpilogSlurmctld. A runner runs one whole generation of scripts, whatever is
 * edited meanwhile, or fails with a reason. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hook/common/commands.h"
#include "hook/common/health_settings.h"
#include "hook/common/hook.h"
#include "hook/common/in_job.h"
#include "hook/common/named_scripts.h"
#include "hook/common/scripts.h"
#include "hook/prolog/program_runner.h"
#include "hook/prolog/runner_naming.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/script.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

/* Long enough for a watcher sidecar that has restarted to stage its files again. */
enum { OPEN_TIMEOUT_MS = 3000, OPEN_RETRY_MS = 20 };

struct runner {
	const struct script_kind *kind;
	const char *job;
	int exit_code; /* of the first failure */
};

/* The generation that was live when the runner looked. */
struct script_set {
	const char *link; /* the path that users know */
	char *directory;  /* where the link led; NULL if this container has no such watch */
	int lock_fd;	  /* on the generation, so that the init does not remove it */
	struct list files, scripts; /* both relative to the directory */
};

int prolog_check(char **argv)
{
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	scripts_check_all(&hook);
	if (runner_naming_is_due(&hook))
		hook_require(&hook, VERDICT_APPLY);
	return hook_conclude(&hook);
}

/* Slurm shows the output of a prolog or epilog only when it fails. */
static void join_log(const struct runner *runner)
{
	in_job_join_log(runner->kind->drain_reason != NULL ? "slurmd" : "slurmctld");
}

/* Slurm keeps the reason of a node that is already drained, so this one replaces Slurm's own. */
static void record_failure(struct runner *runner, int exit_code, const char *detail)
{
	const char *node = getenv("SLURMD_NODENAME");

	if (runner->exit_code != 0)
		return;
	runner->exit_code = exit_code;
	if (runner->kind->drain_reason != NULL && node != NULL) {
		AUTO_FREE char *reason =
			string_format("%s: %s", runner->kind->drain_reason, detail);

		in_job_drain(node, reason);
	}
}

static void PRINTF_LIKE(2) fail(struct runner *runner, const char *format, ...)
{
	AUTO_BUFFER struct buffer why = {0};
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&why, format, arguments);
	va_end(arguments);
	join_log(runner);
	fprintf(stderr, "%s failed for job %s: %s\n", runner->kind->name, runner->job, why.data);
	record_failure(runner, CHILD_CANNOT_RUN, why.data);
}

static bool should_stop(const struct runner *runner)
{
	return runner->exit_code != 0 && runner->kind->stops_at_failure;
}

/* An operator may remove a watch from the declarations. Only then may its directory be missing. */
static bool watch_exists(const char *watch)
{
	AUTO_FREE char *link = path_join(SCRIPTS_LINKS, watch);
	AUTO_FREE char *target = link_read(link);
	AUTO_LIST struct list inits = {0};
	bool found = target != NULL;

	list_add(&inits, paths_runtime());
	paths_sidecars(&inits);
	for (size_t i = 0; !found && i < inits.count; i++) {
		AUTO_FREE char *generations = string_format("%s/watch/%s", inits.items[i], watch);

		found = file_exists(generations);
	}
	return found;
}

/* Compares inodes, because an init that has restarted uses the same paths again. */
static bool is_intact(const struct script_set *set)
{
	AUTO_FREE char *generation = path_parent(set->directory);
	struct stat locked, found;

	return fstat(set->lock_fd, &locked) == 0 && stat(generation, &found) == 0 &&
	       locked.st_ino == found.st_ino && file_exists(set->directory);
}

static void set_free(struct script_set *set)
{
	string_replace(&set->directory, NULL);
	descriptor_close(&set->lock_fd);
	list_free(&set->files);
	list_free(&set->scripts);
}

/* Tries again if the generation is removed between following the link and taking the lock. */
static int set_open(struct script_set *set, const char *watch)
{
	int64_t deadline_ms = clock_now_ms() + OPEN_TIMEOUT_MS;

	for (;; clock_sleep(OPEN_RETRY_MS)) {
		set_free(set);
		set->directory = realpath(set->link, NULL);
		if (set->directory != NULL) {
			AUTO_FREE char *generation = path_parent(set->directory);

			set->lock_fd = tree_lock(generation);
			if (set->lock_fd >= 0 && is_intact(set))
				return 0;
			errno = set->lock_fd >= 0 ? ENOENT : errno;
		}
		if (errno != ENOENT || clock_now_ms() >= deadline_ms)
			return -1;
		if (set->directory == NULL && !watch_exists(watch))
			return 0;
	}
}

static void run_command(struct runner *runner, const struct list *argv, const char *name)
{
	int code = program_run(argv->items);

	if (code == 0)
		return;
	fprintf(stderr, "%s %s failed with exit code %d for job %s\n", runner->kind->name,
		path_name(name), code, runner->job);
	record_failure(runner, code, path_name(name));
}

/* The script gets its path inside the generation, so `dirname $0` finds files of the same set. */
static void run_script(struct runner *runner, const struct script_set *set, const char *name)
{
	AUTO_FREE char *path = path_join(set->directory, name);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list argv = {0};

	if (file_read(path, &text) < 0) {
		fail(runner, "cannot read %s: %m", name);
		return;
	}
	script_interpreter(buffer_text(&text), &argv);
	list_add(&argv, path);
	run_command(runner, &argv, name);
}

static void run_set(struct runner *runner, const struct script_set *set)
{
	if (set->scripts.count == 0)
		return;
	join_log(runner);
	for (size_t i = 0; i < set->scripts.count && !should_stop(runner) && is_intact(set); i++)
		run_script(runner, set, set->scripts.items[i]);
	if (!is_intact(set))
		fail(runner, "%s was removed while the scripts ran", set->link);
	/* A shell carries on, and may exit 0, when a file that it sources is missing. */
	for (size_t i = 0; runner->exit_code == 0 && i < set->files.count; i++) {
		AUTO_FREE char *path = path_join(set->directory, set->files.items[i]);

		if (!file_exists(path))
			fail(runner, "%s was removed while the scripts ran", set->files.items[i]);
	}
}

/* The scripts of /config/slurm that slurm.conf names. */
static void run_operator_hooks(struct runner *runner)
{
	__attribute__((cleanup(set_free))) struct script_set set = {LIVE_CONF_DIR, .lock_fd = -1};

	if (set_open(&set, "slurm") < 0)
		fail(runner, "cannot open %s: %m", set.link);
	else if (set.directory == NULL)
		return;
	else if (named_scripts_list(set.directory, runner->kind->name, &set.scripts) < 0)
		fail(runner, "cannot read %s/" HOOKS_FILE ": %m", set.link);
	else if (set.scripts.count > 0 && tree_list(set.directory, &set.files) < 0)
		fail(runner, "cannot list %s: %m", set.link);
	else
		run_set(runner, &set);
}

/* The same on a configless node. */
static void run_fetched_hooks(struct runner *runner)
{
	AUTO_FILESET struct fileset scripts = {0};

	program_runner_find_fetched(runner->kind->name, &scripts);
	if (scripts.count > 0)
		join_log(runner);
	for (size_t i = 0; i < scripts.count && !should_stop(runner); i++) {
		AUTO_LIST struct list argv = {0};
		AUTO_CLOSE int fd = program_runner_command(&scripts.files[i], &argv);

		if (fd < 0)
			fail(runner, "cannot unpack %s: %m", scripts.files[i].path);
		else
			run_command(runner, &argv, scripts.files[i].path);
	}
}

static void run_mounted_scripts(struct runner *runner)
{
	AUTO_FREE char *link = path_join(SCRIPTS_LINKS, runner->kind->name);
	__attribute__((cleanup(set_free))) struct script_set set = {link, .lock_fd = -1};

	if (set_open(&set, runner->kind->name) < 0) {
		fail(runner, "cannot open %s: %m", link);
	} else if (set.directory != NULL && tree_list(set.directory, &set.files) < 0) {
		fail(runner, "cannot list %s: %m", link);
	} else {
		for (size_t i = 0; i < set.files.count; i++)
			if (scripts_is_script(set.files.items[i]))
				list_add(&set.scripts, set.files.items[i]);
		run_set(runner, &set);
	}
}

static void check_health(void)
{
	AUTO_FREE char *hook = paths_installed(HOOK_PROGRAM);

	if (scripts_are_in(HEALTH_SCRIPTS))
		program_run((char *const[]){hook, (char *)"health-after-job", NULL});
}

int prolog_run(char **argv)
{
	const char *job = getenv("SLURM_JOB_ID");
	struct runner runner = {scripts_kind(path_name(argv[0])), job != NULL ? job : "?", 0};

	setenv("PATH", USUAL_PATH, 0);
	run_operator_hooks(&runner);
	run_fetched_hooks(&runner);
	if (!should_stop(&runner))
		run_mounted_scripts(&runner);
	if (text_equal(runner.kind->name, "epilog"))
		check_health();
	return runner.exit_code;
}
