/* Repairing a damaged state before slurmctld starts. Trials on a copy show which file slurmctld
 * cannot read, and which of the other saves of that file it can. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "hook/check/trial/saved_state.h"
#include "hook/check/trial/trial_daemon.h"
#include "hook/common/backup.h"
#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/accounting.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

/* Slurm's message about any state file that it cannot read has this advice. */
#define DAMAGE_HINT "start with '-i'"
#define JOBS_FILE "job_state"

struct repair {
	struct review review;
	const char *state;
	char *copy;
	struct list names;
	struct list damaged; /* some of those names */
	struct list saves;   /* for each of them, the other save to use, or "" */
};

/* From Slurm 25.05 on, slurmctld dies of a missing state file unless it takes this for its first
 * start. It writes the file again. */
static void allow_missing_files(const char *state)
{
	AUTO_FREE char *path = path_join(state, "clustername");

	unlink(path);
}

/* Slurm's complaint about the copy, which the caller frees, or NULL if it has none. */
static char *find_complaint(const struct repair *repair)
{
	const struct conf *conf = &repair->review.next.conf;
	AUTO_FREE char *cache = path_join(repair->copy, "assoc_mgr_state");
	AUTO_TRIAL_DAEMON struct trial_daemon daemon = TRIAL_DAEMON_NONE;
	const char *fatal;

	allow_missing_files(repair->copy);
	trial_daemon_start(&daemon, &repair->review, &repair->review.next,
			   accounting_is_on(conf) && file_exists(cache)
				   ? TRIAL_CONFIG_WITH_STATE | TRIAL_CONFIG_WITH_ACCOUNTING
				   : TRIAL_CONFIG_WITH_STATE,
			   repair->copy);
	if (trial_daemon_await(&daemon) != TRIAL_FAILED ||
	    (fatal = strstr(buffer_text(&daemon.log), "fatal: ")) == NULL ||
	    strstr(fatal, DAMAGE_HINT) == NULL)
		return NULL;
	return string_copy_part(fatal, strcspn(fatal, "\n"));
}

/* Gives the copy's file the content of a file of the state. A NULL `save` removes it. */
static void put_in_copy(const struct repair *repair, const char *name, const char *save)
{
	AUTO_FREE char *to = path_join(repair->copy, name);
	AUTO_FREE char *from = path_join(repair->state, text_or(save, ""));

	unlink(to);
	if (save != NULL)
		tree_copy(from, to);
}

static bool changes_complaint(const struct repair *repair, const char *name, const char *save,
			      const char *complaint)
{
	AUTO_FREE char *now = NULL;

	put_in_copy(repair, name, save);
	now = find_complaint(repair);
	return !text_equal(now, complaint);
}

/* NAME.new is the newer, if it is whole: slurmctld writes it first, and then moves NAME to
 * NAME.old. A save is bad if the complaint differs from the one that comes without the file. */
static void choose_save(struct repair *repair, const char *name)
{
	static const char *const suffixes[] = {".new", ".old"};
	AUTO_FREE char *without = NULL;

	put_in_copy(repair, name, NULL);
	without = find_complaint(repair);
	list_add(&repair->damaged, name);
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		AUTO_FREE char *save = string_format("%s%s", name, suffixes[i]);

		if (!statedir_is_blank(repair->state, save) &&
		    !changes_complaint(repair, name, save, without)) {
			list_add(&repair->saves, save);
			return;
		}
	}
	put_in_copy(repair, name, NULL);
	list_add(&repair->saves, "");
}

/* The file that a complaint is about is the one without which the complaint is another. */
static const char *find_culprit(const struct repair *repair, const char *complaint)
{
	FOR_EACH(const char, name, &repair->names) {
		if (list_has(&repair->damaged, name) || statedir_is_blank(repair->state, name))
			continue;
		if (changes_complaint(repair, name, NULL, complaint))
			return name;
		put_in_copy(repair, name, name);
	}
	return NULL;
}

/* The blank files come last, so that no other damage hides that of their saves. */
static void diagnose(struct repair *repair)
{
	FOR_EACH(const char, name, &repair->names)
		put_in_copy(repair, name, statedir_is_blank(repair->state, name) ? NULL : name);
	for (char *complaint; (complaint = find_complaint(repair)) != NULL; free(complaint)) {
		const char *culprit = find_culprit(repair, complaint);

		if (culprit == NULL) {
			free(complaint);
			break;
		}
		choose_save(repair, culprit);
	}
	FOR_EACH(const char, name, &repair->names)
		if (statedir_is_blank(repair->state, name))
			choose_save(repair, name);
}

static const char *describe_loss(const char *name)
{
	if (text_equal(name, JOBS_FILE))
		return "jobs submitted after that may be lost, and jobs that ended after that may "
		       "run again";
	if (text_equal(name, "node_state"))
		return "later drains, and dynamic nodes that joined later, may be lost";
	return text_equal(name, "resv_state") ? "later reservations may be lost"
					      : "later changes to it may be lost";
}

static int apply(const struct repair *repair, const char *name, const char *save)
{
	AUTO_FREE char *path = path_join(repair->state, name);
	AUTO_FREE char *from = path_join(repair->state, save);
	AUTO_FREE char *former = string_format("%s.old", path);
	AUTO_FREE char *warning = NULL;
	struct stat status = {0};
	char saved[32];

	stat(from, &status);
	strftime(saved, sizeof(saved), "%FT%TZ", gmtime(&status.st_mtime));
	warning = *save != '\0'
			  ? string_format("%s was damaged and is set aside in %s/backups; %s, "
					  "saved at %s, is used, so %s",
					  name, paths_store(), save, saved, describe_loss(name))
			  : string_format("%s was damaged and is set aside in %s/backups; it "
					  "has no other save, so all that it held is lost",
					  name, paths_store());
	if (*save == '\0')
		allow_missing_files(repair->state);
	if (*save != '\0' ? rename(from, path) < 0
			  : tree_remove(former) < 0 || tree_remove(path) < 0) {
		fprintf(stderr, "cannot replace %s: %m\n", path);
		return EXIT_FAILURE;
	}
	init_client_warn("slurmctld", warning);
	return EXIT_SUCCESS;
}

/* With no saved jobs, slurmctld would kill all that run. That is for an admin to decide. */
static int conclude(const struct repair *repair)
{
	const struct list *damaged = &repair->damaged, *saves = &repair->saves;
	AUTO_BUFFER struct buffer error = {0};
	int code = EXIT_SUCCESS;

	for (size_t i = 0; i < damaged->count; i++) {
		if (text_equal(damaged->items[i], JOBS_FILE) && *saves->items[i] == '\0') {
			fprintf(stderr,
				"%s/" JOBS_FILE
				" is damaged, and so is every other save of it; put a "
				"good copy there, " WAY_OUT_RESTORE ", " WAY_OUT_CLEAN "\n",
				repair->state);
			return LAUNCH_EXIT_PERMANENT;
		}
	}
	if (damaged->count > 0 && backup_copy(repair->state, "damaged", &error) < 0) {
		fprintf(stderr, "the state is damaged, and cannot be set aside: %s\n", error.data);
		return LAUNCH_EXIT_PERMANENT;
	}
	for (size_t i = 0; i < damaged->count; i++)
		code |= apply(repair, damaged->items[i], saves->items[i]);
	return code;
}

int damage_repair_command(char **argv)
{
	static struct hook hook = {.role = "controller", .watch = "slurm"};
	static struct repair repair = {.review.hook = &hook};
	struct review *review = &repair.review;
	int code = EXIT_FAILURE;

	(void)argv;
	review->scratch = path_join(paths_runtime(), "repair");
	repair.copy = path_join(review->scratch, "state");
	tree_remove(review->scratch);
	if (review_read_config(&review->next, LIVE_CONF_DIR, NULL, NULL) == 0 &&
	    directory_make(review->scratch, 0700) == 0 &&
	    saved_state_copy(&review->next.conf, repair.copy) == 0) {
		repair.state = statedir_path(&review->next.conf);
		statedir_list_saved(repair.state, &repair.names);
		diagnose(&repair);
		code = conclude(&repair);
	} else {
		fprintf(stderr, "cannot copy the state to look for damage: %m\n");
	}
	review_free(review);
	return code;
}
