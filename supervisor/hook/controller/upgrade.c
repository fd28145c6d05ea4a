/* What has to happen to the state before slurmctld starts on it. Each step may be cut short and
 * taken again: the file on the volume that marks it as done is written last. */
#include "hook/controller/upgrade.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/backup.h"
#include "hook/common/commands.h"
#include "hook/common/statedir.h"
#include "hook/controller/restore.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"
#include "lib/protocol/launch.h"

/* It is the first with `sacctmgr ping`, and the oldest that is tested. */
#define OLDEST_RELEASE "24.11"
/* In a state directory: it is a stale copy, left behind by a move. */
#define MOVED_FILE "moved-by-slurm-init"

enum { DATABASE_RETRY_MS = 1000, VERSION_TIMEOUT_MS = 10000 };

/* From 23.11 on there is a release each May and November. */
enum { FIRST_LISTED = 33, FIRST_REGULAR = 40, FIRST_WITH_LONG_REACH = 42 };

static const char *const irregular[] = {"18.08", "19.05", "20.02", "20.11",
					"21.08", "22.05", "23.02"};
_Static_assert(FIRST_LISTED + COUNT_OF(irregular) == FIRST_REGULAR, "the list has no gap");

int release_protocol(const char *version)
{
	char *rest;
	long year = strtol(version, &rest, 10),
	     month = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	for (size_t i = 0; i < COUNT_OF(irregular); i++)
		if (strncmp(version, irregular[i], strlen(irregular[i])) == 0)
			return FIRST_LISTED + (int)i;
	if (year < 23 || year > 99 || month == 0)
		return 0;
	return FIRST_REGULAR + (int)(year - 23) * 2 - (month < 11);
}

char *release_name(int protocol)
{
	int half_years = protocol - FIRST_REGULAR + 1;

	if (protocol < FIRST_LISTED)
		return string_copy("older than 18.08");
	if (protocol < FIRST_REGULAR)
		return string_copy(irregular[protocol - FIRST_LISTED]);
	return string_format("%d.%s", 23 + half_years / 2, half_years % 2 == 1 ? "11" : "05");
}

int release_reach(int protocol)
{
	return protocol >= FIRST_WITH_LONG_REACH ? 3 : 2;
}

/* A state file opens with a packed string, then the protocol as 16 bits, its number first. */
int release_of_state(const char *directory)
{
	static const char *const files[] = {"job_state", "node_state", "part_state"};
	static const char opening[] = "\0\0\0\021PROTOCOL_VERSION";
	int newest = 0;

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		AUTO_FREE char *path = path_join(directory, files[i]);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
		unsigned char head[sizeof(opening) + 1];

		if (fd >= 0 && read(fd, head, sizeof(head)) == (ssize_t)sizeof(head) &&
		    memcmp(head, opening, sizeof(opening)) == 0)
			newest = MAX(newest, head[sizeof(opening)]);
	}
	return newest;
}

/* The installed slurmctld's version, which the caller frees, or NULL. */
static char *release_installed(void)
{
	const char *argv[] = {"slurmctld", "-V", NULL};
	AUTO_BUFFER struct buffer output = {0};
	const char *space;

	child_run(argv, NULL, VERSION_TIMEOUT_MS, &output);
	space = strrchr(buffer_text(&output), ' ');
	return space != NULL && release_protocol(space + 1) > 0 ? string_copy(space + 1) : NULL;
}

int release_of_installed(void)
{
	AUTO_FREE char *version = release_installed();

	return version != NULL ? release_protocol(version) : -1;
}

/* A version that cannot be read may be that of a newer release. */
static int check_age(const char *version, struct buffer *error)
{
	if (version == NULL || strverscmp(version, OLDEST_RELEASE) >= 0 || *version == '\0')
		return 0;
	buffer_line(error,
		    "Slurm %s is too old; slurm-init needs Slurm " OLDEST_RELEASE " or later",
		    version);
	return LAUNCH_EXIT_PERMANENT;
}

int release_check_command(char **argv)
{
	AUTO_BUFFER struct buffer error = {0};
	int code = check_age(daemon_info_release(), &error);

	(void)argv;
	if (code != 0)
		fprintf(stderr, "%s\n", error.data);
	return code;
}

static bool backup_exists(const char *label)
{
	AUTO_LIST struct list names = {0};

	backup_list(&names);
	for (size_t i = 0; i < names.count; i++)
		if (text_ends(names.items[i], label))
			return true;
	return false;
}

static int remember(const char *name, const char *value, struct buffer *error)
{
	return state_file_write_line(ON_VOLUME, name, value, error) == 0 ? 0 : EXIT_FAILURE;
}

static bool is_same_directory(const char *a, const char *b)
{
	AUTO_FREE char *real_a = realpath(a, NULL);
	AUTO_FREE char *real_b = realpath(b, NULL);

	return text_equal(real_a, real_b);
}

/* Copies the state to a new StateSaveLocation. If that has a state already, it is used as it is,
 * unless it is a stale copy that an earlier move left behind. */
static int follow_move(const char *state, struct buffer *error)
{
	AUTO_FREE char *former = file_read_line_in(paths_store(), "state-location");
	AUTO_FREE char *stale = path_join(state, MOVED_FILE);
	AUTO_FREE char *left = former != NULL ? path_join(former, MOVED_FILE) : NULL;

	if (former != NULL && !is_same_directory(former, state) && release_of_state(former) > 0 &&
	    (release_of_state(state) == 0 || file_exists(stale))) {
		if (release_of_state(state) > 0 && backup_move(state, "stale", error) < 0)
			return EXIT_FAILURE;
		if (file_write_text(stale, "", 0644) < 0 ||
		    backup_copy(former, "before-move", error) < 0 ||
		    backup_copy_to(former, state, error) < 0)
			return EXIT_FAILURE;
		file_write_text(left, state, 0644);
		fprintf(stderr, "the state is carried over from %s to %s\n", former, state);
	}
	if (remember("state-location", state, error) != 0)
		return EXIT_FAILURE;
	unlink(stale);
	return 0;
}

/* The value is remembered, so a variable that is left set does not clean every start. */
static int start_clean(const char *state, struct buffer *error)
{
	const char *value = getenv(START_CLEAN);
	AUTO_FREE char *used = file_read_line_in(paths_store(), "started-clean");
	AUTO_FREE char *name = path_join(state, "clustername");
	bool wanted;

	if (value == NULL || *value == '\0' || text_equal(value, used) ||
	    (text_boolean(value, &wanted) && !wanted))
		return 0;
	if ((release_of_state(state) > 0 || file_exists(name)) &&
	    backup_move(state, "start-clean", error) < 0)
		return EXIT_FAILURE;
	fprintf(stderr, "starting clean, as " START_CLEAN " asks\n");
	return remember("started-clean", value, error);
}

/* If we started this state under its old name, the new one came by a forced change. */
static int follow_rename(const struct conf *conf, const char *state, struct buffer *error)
{
	const char *wanted = text_or(conf_get(conf, "ClusterName"), "");
	AUTO_FREE char *path = path_join(state, "clustername");
	AUTO_FREE char *saved = file_read_line(path);
	AUTO_FREE char *ours = file_read_line_in(paths_store(), "cluster-name");

	if (saved != NULL)
		saved[strcspn(saved, "|")] = '\0';
	if (saved != NULL && *saved != '\0' && strcasecmp(saved, wanted) != 0) {
		if (ours == NULL || strcasecmp(ours, saved) != 0) {
			buffer_line(
				error,
				"the state in %s belongs to the cluster %s, not %s; correct "
				"the volume, or ClusterName and then apply --force, " WAY_OUT_CLEAN,
				state, saved, wanted);
			return LAUNCH_EXIT_PERMANENT;
		}
		if (backup_copy(state, "before-rename", error) < 0)
			return EXIT_FAILURE;
		unlink(path);
	}
	return remember("cluster-name", wanted, error);
}

static int check_distance(int saved, const char *version, struct buffer *error)
{
	int running = release_protocol(version);
	AUTO_FREE char *from = release_name(saved);
	AUTO_FREE char *step = release_name(saved + release_reach(saved + 3));

	if (saved > running)
		buffer_line(error,
			    "the state was saved by Slurm %s, and %s cannot go back to it; run an "
			    "image with %s, " WAY_OUT_RESTORE ", " WAY_OUT_CLEAN,
			    from, version, from);
	else if (running - saved > release_reach(running))
		buffer_line(
			error,
			"the state was saved by Slurm %s, which is too long a jump to %s; start an "
			"image with %s on it first, " WAY_OUT_CLEAN,
			from, version, step);
	return error->length > 0 ? LAUNCH_EXIT_PERMANENT : 0;
}

/* slurmdbd must be upgraded first. Once the new slurmctld has converted its state there is no way
 * back, so with `must_know` this waits until slurmdbd answers. */
static int check_database(const struct conf *conf, const char *version, bool must_know,
			  struct buffer *error)
{
	const struct endpoint slurmdbd = accounting_endpoint(conf);
	AUTO_FREE char *address = endpoint_format(&slurmdbd);

	for (unsigned tries = 0; accounting_is_on(conf); tries++) {
		enum accounting_release release = accounting_check_release(conf, LIVE_CONF);

		if (release == ACCOUNTING_TOO_OLD) {
			buffer_line(
				error,
				"the slurmdbd at %s is older than this Slurm, %s, and cannot talk "
				"to it; upgrade slurmdbd first, or run the previous image here",
				address, version);
			return LAUNCH_EXIT_PERMANENT;
		}
		if (release == ACCOUNTING_COMPATIBLE || !must_know)
			break;
		if (tries == 0)
			fprintf(stderr,
				"waiting for the slurmdbd at %s, which must be upgraded first\n",
				address);
		clock_sleep(DATABASE_RETRY_MS);
	}
	return 0;
}

static int guard_release(const struct conf *conf, const char *state, struct buffer *error)
{
	AUTO_FREE char *version = release_installed();
	AUTO_FREE char *last = file_read_line_in(paths_store(), "slurm-version");
	int saved = release_of_state(state), code;
	bool converts = version != NULL && saved > 0 && saved != release_protocol(version);
	AUTO_FREE char *label = version != NULL ? string_format("before-%s", version) : NULL;

	if (version == NULL || (text_equal(version, last) && !converts))
		return 0;
	if ((code = check_age(version, error)) != 0 ||
	    (saved > 0 && (code = check_distance(saved, version, error)) != 0) ||
	    (code = check_database(conf, version, converts, error)) != 0)
		return code;
	/* A start that failed before it converted anything has its backup already. */
	if (saved > 0 && (!text_equal(version, last) || !backup_exists(label)) &&
	    backup_copy(state, label, error) < 0)
		return EXIT_FAILURE;
	return remember("slurm-version", version, error);
}

/* Finding the damage takes the check's trial, so it runs as a command of its own. */
static int repair_state(const char *state)
{
	AUTO_FREE char *hook = paths_installed(HOOK_PROGRAM);

	if (!statedir_looks_damaged(state) &&
	    !state_file_read(IN_RUN_DIR, STATEDIR_UNPROVEN_FILE, NULL))
		return 0;
	return program_run((char *[]){hook, (char *)"repair-state", NULL}) == LAUNCH_EXIT_PERMANENT
		       ? LAUNCH_EXIT_PERMANENT
		       : 0;
}

int upgrade_prepare(const struct conf *conf, struct buffer *error)
{
	const char *state = statedir_path(conf);
	int code = follow_move(state, error);

	code = code != 0 ? code : start_clean(state, error);
	code = code != 0 ? code : restore_if_asked(state, error);
	code = code != 0 ? code : -statedir_make_readable(conf, error);
	code = code != 0 ? code : guard_release(conf, state, error);
	code = code != 0 ? code : follow_rename(conf, state, error);
	return code != 0 ? code : repair_state(state);
}
