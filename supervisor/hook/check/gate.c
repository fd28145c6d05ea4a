/* The gate. To reconfigure, slurmctld saves its state, pauses, and executes its own argv[0]; if
 * that program fails, it carries on as before. Its argv[0] names this program, which reviews the
 * change on that exact state and then becomes the real slurmctld, or refuses. Each start comes here
 * too. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/check/impact.h"
#include "hook/common/commands.h"
#include "hook/common/gate_files.h"
#include "hook/common/link_client.h"
#include "hook/common/statedir.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

/* A record from the check: the `digest` of the files that it has accepted, and whether `forced`. */
#define APPROVAL GATE_DIRECTORY "/approval"
/* A record from the gate: the `digest` of the files that it has refused, `when` and `why`. */
#define REFUSAL GATE_DIRECTORY "/refusal"
/* As GATE_LATEST, for the slurmctld that runs. The last one may have failed to start. */
#define RUNNING_VARIABLE "SLURM_INIT_GATE_RUNNING"
/* Beside those files: the saved partitions as they were then. */
#define PARTITIONS_FILE "..partitions"

enum {
	REVIEW_TIMEOUT_MS = 30000,
	REFUSAL_LIFETIME_MS = 30000,
	STATE_HEADER_BYTES = 31, /* they end with the time of the save */
};

static void digest_files(const char *directory, char digest[DIGEST_SIZE])
{
	AUTO_FILESET struct fileset files = {0};

	fileset_read(&files, directory);
	fileset_digest(&files, false, digest);
}

static bool read_record_about(const char *path, const char *digest, struct buffer *record)
{
	return file_read(path, record) == 0 && text_equal(record_get(record, "digest"), digest);
}

/* If the gate has refused what the check can find no fault in, trying again at once would keep
 * pausing the controller. */
void gate_notify(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_BUFFER struct buffer record = {0};
	char digest[DIGEST_SIZE];

	digest_files(hook->candidate, digest);
	if (hook->holds.length > 0 || !read_record_about(REFUSAL, digest, &record) || hook->push ||
	    clock_now_ms() > record_get_number(&record, "when") + REFUSAL_LIFETIME_MS)
		unlink(REFUSAL);
	else
		buffer_line(&hook->holds, "%s", record_get(&record, "why"));
	if (hook_is_stopped(hook))
		return;
	buffer_free(&record);
	record_put(&record, "digest", digest);
	record_put_number(&record, "forced", hook->force);
	file_write_durably(APPROVAL, record.data, record.length, 0644);
}

static void read_saved_partitions(const struct conf *conf, struct buffer *partitions)
{
	AUTO_FREE char *path = path_join(statedir_path(conf), "part_state");

	if (file_read(path, partitions) == 0)
		buffer_drop_front(partitions, MIN(partitions->length, STATE_HEADER_BYTES));
}

/* Any reconfigure undoes what scontrol has done to the partitions. */
static bool partitions_have_changed(const struct review *review)
{
	AUTO_FREE char *path = path_join(review->now.directory, PARTITIONS_FILE);
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer now = {0};

	file_read(path, &before);
	read_saved_partitions(&review->now.conf, &now);
	return !buffer_equal(&before, &now);
}

/* Prints the findings, and returns 0, VERDICT_HOLD or VERDICT_REJECT. */
static int review_change(const char *running, const char *live, const char *scratch, bool starting,
			 bool approved)
{
	struct hook hook = {.role = "controller",
			    .watch = "slurm",
			    .candidate = live,
			    .current = running,
			    .action = VERDICT_NO_ACTION};
	struct review review = {.hook = &hook,
				.sources = live,
				.path = path_join(live, SLURM_CONF),
				.scratch = string_copy(scratch),
				.in_gate = true,
				.approved = approved};
	AUTO_IMPACT struct impact impact = {0};
	int code;

	tree_remove(review.scratch);
	directory_make(review.scratch, 0700);
	review.has_now = review_read_config(&review.now, running, NULL, &hook.warnings) == 0;
	if (review.has_now && review_read_config(&review.next, live, NULL, &hook.rejections) == 0) {
		changes_decide(&review);
		review.needs_rehearsal |= !starting && partitions_have_changed(&review);
		if (review.needs_rehearsal && trial_run(&review) == 0) {
			impact_find(&impact, &review);
			impact_apply_rules(&impact, &review, &review.jobs);
			wiring_check(&review);
		}
	}
	code = hook.rejections.length > 0 ? VERDICT_REJECT
	       : hook.holds.length > 0	  ? VERDICT_HOLD
					  : 0;
	/* The check has given the warnings already, unless one says that this review was
	 * incomplete. */
	buffer_free(&hook.notes);
	if (approved && (review.rehearsed || !review.needs_rehearsal))
		buffer_free(&hook.warnings);
	review_free(&review);
	hook_conclude(&hook);
	fflush(stdout);
	return code;
}

/* In a child, so that a crash or a hang is only a refusal. */
static int review_safely(const char *running, const char *live, const char *scratch, bool starting,
			 bool approved, struct buffer *why)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	int64_t began_ms = clock_now_ms();
	int code;

	if (child_fork(&child, REVIEW_TIMEOUT_MS)) {
		/* If a sandboxed daemon's orphans kept these, the old slurmctld would wait for
		 * them. */
		close_range(STDERR_FILENO + 1, ~0U, 0);
		_exit(review_change(running, live, scratch, starting, approved));
	}
	code = child_wait(&child);
	buffer_add(why, buffer_text(&child.output));
	if (code == 0)
		buffer_line(why, "the gate passed the change in %jd ms",
			    (intmax_t)(clock_now_ms() - began_ms));
	if (code == 0 || code == VERDICT_REJECT || code == VERDICT_HOLD)
		return code;
	buffer_line(why, "the last check of the change %s",
		    code == CHILD_TIMED_OUT ? "did not finish in time" : "crashed");
	return VERDICT_HOLD;
}

bool gate_passes(const char *before, const char *after, const char *scratch, struct buffer *why)
{
	return review_safely(before, after, scratch, true, false, why) == 0;
}

static void remove_other_copies(const char *keep, const char *keep_too)
{
	AUTO_LIST struct list names = {0};

	directory_list(GATE_DIRECTORY, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(GATE_DIRECTORY, names.items[i]);

		if (text_starts(names.items[i], "config.") && !text_equal(path, keep) &&
		    !text_equal(path, keep_too))
			tree_remove(path);
	}
}

/* The live files may be edited by hand or removed, so the next pass compares with a copy. Without
 * one, it lets any change through. */
static void remember_files(const char *live, const char *running)
{
	AUTO_FREE char *copy =
		string_format(GATE_DIRECTORY "/config.%jd", (intmax_t)clock_now_ms());
	AUTO_FREE char *path = path_join(copy, PARTITIONS_FILE);
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer partitions = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	remove_other_copies(running, live);
	conf_read(&conf, live, SLURM_CONF, &ignored);
	read_saved_partitions(&conf, &partitions);
	if (tree_copy(live, copy) < 0 ||
	    file_write(path, partitions.data, partitions.length, 0600) < 0 ||
	    link_replace(GATE_LATEST, copy) < 0) {
		fprintf(stderr,
			"cannot copy the config to %s: %m; the next change gets no last check\n",
			copy);
		tree_remove(copy);
		unlink(GATE_LATEST);
	}
	setenv(RUNNING_VARIABLE, copy, 1);
}

static void record_refusal(const char *digest, const char *why)
{
	AUTO_BUFFER struct buffer record = {0};

	record_put(&record, "digest", digest);
	record_put_number(&record, "when", clock_now_ms());
	record_put(&record, "why", why);
	file_write_durably(REFUSAL, record.data, record.length, 0644);
}

/* Returns 0 if slurmctld may start, or else the exit code. */
static int decide(bool starting)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *running =
		starting ? link_read(GATE_LATEST) : string_copy(getenv(RUNNING_VARIABLE));
	AUTO_BUFFER struct buffer approval = {0};
	AUTO_BUFFER struct buffer why = {0};
	char digest[DIGEST_SIZE];
	bool approved;
	int code = 0;

	if (live == NULL)
		return 0;
	digest_files(live, digest);
	approved = read_record_about(APPROVAL, digest, &approval);
	if (running != NULL && file_exists(running) &&
	    !(approved && record_get_number(&approval, "forced") != 0))
		code = review_safely(running, live, GATE_DIRECTORY "/scratch", starting, approved,
				     &why);
	if (why.length > 0)
		fprintf(stderr, "%s\n", why.data);
	if (code != 0 && (approved || !starting)) {
		if (code != VERDICT_HOLD)
			return EXIT_FAILURE;
		record_refusal(digest, why.data);
		return LAUNCH_EXIT_NOT_NOW;
	}
	/* No watch will undo a hand edit, and a controller that stays down would be worse than any.
	 */
	if (code != 0) {
		fputs("slurmctld starts on the config that it last ran, without the edit "
		      "in " LIVE_CONF_DIR "\n",
		      stderr);
		setenv("SLURM_CONF", string_format("%s/" SLURM_CONF, running), 1);
		setenv(RUNNING_VARIABLE, running, 1);
		return 0;
	}
	if (approved)
		unlink(APPROVAL);
	if (getenv("SLURM_CONF") != NULL && text_starts(getenv("SLURM_CONF"), GATE_DIRECTORY))
		unsetenv("SLURM_CONF");
	remember_files(live, running);
	link_wake();
	return 0;
}

/* slurmctld also executes its argv[0] to start slurmscriptd, and to launch each script. */
static bool is_reconfigure(char **argv)
{
	return getenv("SLURMCTLD_RECONF_PARENT_FD") != NULL &&
	       getenv("SLURMSCRIPTD_MODE") == NULL && !text_equal(argv[1], GATE_SCRIPT_LAUNCHER);
}

int gate_command(char **argv)
{
	AUTO_FREE char *program = link_read(GATE_PROGRAM);
	bool starting = getenv(GATE_STARTING) != NULL;
	int code;

	unsetenv(GATE_STARTING);
	if (program == NULL) {
		fputs("cannot find the real slurmctld: " GATE_PROGRAM " is missing\n", stderr);
		return EXIT_FAILURE;
	}
	if ((starting || is_reconfigure(argv)) && (code = decide(starting)) != 0)
		return code;
	execv(program, argv);
	fprintf(stderr, "cannot run %s: %m\n", program);
	return CHILD_CANNOT_RUN;
}
