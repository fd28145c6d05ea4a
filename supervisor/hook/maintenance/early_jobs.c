/* Opportunistic maintenance, on the controller: submitting and following the jobs. */
#include "hook/maintenance/early_jobs.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hook/maintenance/maintenance_job.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

/* One reconcile must end well within the watch's timeout. The next one does the rest. */
enum { WORKING_TIME_S = 15 };

static const char *const outcomes[JOB_LOG_STATES] = {
	[JOB_LOG_HELD] = "the job is held",
	[JOB_LOG_QUEUED] = "the job waits for a free slot",
	[JOB_LOG_RUNNING] = "the command is running",
	[JOB_LOG_DONE] = "the command has succeeded, so the window is lifted",
	[JOB_LOG_FAILED] = "the job failed and is not repeated; see the node's log",
	[JOB_LOG_DENIED] = "the command was not run: sudo on the node would not make the job root",
	[JOB_LOG_CANCELLED] = "the job was cancelled and is not repeated",
	[JOB_LOG_LOST] = "the job left the queue unseen; it may have run, so it is not repeated",
};

static bool has_time_to_work(struct reconcile *pass)
{
	if (time(NULL) < pass->now_s + WORKING_TIME_S)
		return true;
	pass->pace = RECONCILE_FAST;
	return false;
}

static bool fits_before(const struct reconcile *pass, const struct window *window)
{
	return pass->now_s + window->limit_s <= window->start_s;
}

static void digest_request(const struct window *window, const char *node, char *digest, size_t size)
{
	AUTO_FREE char *script = maintenance_job_script(window, node);
	const char *const options[] = {window->partition, window->account, window->qos};
	AUTO_BUFFER struct buffer text = {0};
	char hex[SHA256_DIGEST_STRING_LENGTH];

	buffer_line(&text, "%s %jd %jd", script, (intmax_t)window->start_s,
		    (intmax_t)window->limit_s);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		buffer_line(&text, "%s", options[i] != NULL ? options[i] : "");
	SHA256Data((const uint8_t *)text.data, text.length, hex);
	memcpy(digest, hex, size - 1);
	digest[size - 1] = '\0';
}

void early_jobs_expire(struct reconcile *pass)
{
	for (size_t i = pass->job_log.count; i-- > 0;) {
		struct job_log_entry *entry = &pass->job_log.entries[i];
		const struct window *window = windows_find(&pass->windows, entry->window);

		if (entry->until_s > pass->now_s && window != NULL)
			entry->until_s = MAX(entry->until_s, window->end_s);
		else if (entry->until_s <= pass->now_s && !job_log_is_open(entry) &&
			 (window == NULL || window->end_s > pass->now_s))
			job_log_drop(&pass->job_log, entry);
	}
}

/* The id alone is not enough: a controller that has lost its state uses the same ids again. */
static bool is_job_of(const struct survey_job *job, const struct job_log_entry *entry)
{
	AUTO_FREE char *errand = NULL;

	if (job->errand == NULL || strcmp(job->id, entry->job) != 0)
		return false;
	errand = string_format("%s %s", entry->window, entry->node);
	return strcmp(job->errand, errand) == 0;
}

static const struct survey_job *job_of(const struct reconcile *pass,
				       const struct job_log_entry *entry)
{
	for (size_t i = 0; i < pass->survey.job_count; i++)
		if (is_job_of(&pass->survey.jobs[i], entry))
			return &pass->survey.jobs[i];
	return NULL;
}

/* Held first, so that it cannot start between the look and the cancelling. */
static bool withdraw(struct reconcile *pass, const char *job)
{
	AUTO_BUFFER struct buffer state = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	const char *hold[] = {"scontrol", "hold", job, NULL};
	const char *look[] = {"squeue", "--noheader", "--format=%T", "--jobs", job, NULL};
	const char *cancel[] = {"scancel", "--state=PENDING", job, NULL};

	return has_time_to_work(pass) && survey_tell(hold, NULL, &ignored) == 0 &&
	       survey_tell(look, &state, &ignored) == 0 &&
	       text_starts(buffer_text(&state), "PENDING") &&
	       survey_tell(cancel, NULL, &ignored) == 0;
}

static bool is_still_wanted(const struct reconcile *pass, const struct job_log_entry *entry)
{
	const struct window *window = windows_find(&pass->windows, entry->window);
	char digest[sizeof(entry->digest)];

	if (window == NULL || !window_has_job(window) || !window_has_node(window, entry->node) ||
	    !fits_before(pass, window))
		return false;
	digest_request(window, entry->node, digest, sizeof(digest));
	return strcmp(digest, entry->digest) == 0;
}

static enum job_log_state state_of(const struct survey_job *job)
{
	static const char *const failures[] = {"FAILED",    "TIMEOUT",	 "NODE_FAIL",
					       "BOOT_FAIL", "PREEMPTED", "OUT_OF_MEMORY",
					       "DEADLINE"};

	if (text_equal(job->state, "COMPLETED"))
		return JOB_LOG_DONE;
	if (text_equal(job->state, "CANCELLED"))
		return JOB_LOG_CANCELLED;
	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (text_equal(job->state, failures[i]))
			return job->exit_code == MAINTENANCE_JOB_DENIED ? JOB_LOG_DENIED
									: JOB_LOG_FAILED;
	return JOB_LOG_RUNNING;
}

static bool missed_deadline(const struct survey_job *job, const struct job_log_entry *entry)
{
	return text_equal(job->state, "DEADLINE") && entry->state != JOB_LOG_RUNNING;
}

/* An entry is dropped only if its job is known never to have started. */
static void follow_job(struct reconcile *pass, struct job_log_entry *entry)
{
	const struct survey_job *job = job_of(pass, entry);

	if (job == NULL)
		entry->state = JOB_LOG_LOST;
	else if (missed_deadline(job, entry) ||
		 (text_equal(job->state, "PENDING") && !is_still_wanted(pass, entry) &&
		  withdraw(pass, job->id)))
		job_log_drop(&pass->job_log, entry);
	else if (!text_equal(job->state, "PENDING"))
		entry->state = state_of(job);
}

/* A job that was submitted just before a crash, so that it was never logged or released. */
static bool is_unlogged(const struct reconcile *pass, const struct survey_job *job)
{
	if (job->errand == NULL || !text_equal(job->state, "PENDING"))
		return false;
	for (size_t i = 0; i < pass->job_log.count; i++)
		if (is_job_of(job, &pass->job_log.entries[i]))
			return false;
	return true;
}

void early_jobs_follow(struct reconcile *pass)
{
	for (size_t i = 0; i < pass->survey.job_count; i++)
		if (is_unlogged(pass, &pass->survey.jobs[i]))
			withdraw(pass, pass->survey.jobs[i].id);
	for (size_t i = pass->job_log.count; i-- > 0;)
		if (job_log_is_open(&pass->job_log.entries[i]))
			follow_job(pass, &pass->job_log.entries[i]);
}

/* The node's partitions of the lowest PriorityTier. In a higher tier the job could preempt others.
 */
static char *choose_partitions(const struct survey *survey, const char *node)
{
	AUTO_LIST struct list names = {0};
	int64_t lowest = INT64_MAX;

	for (size_t i = 0; i < survey->partition_count; i++) {
		const struct survey_partition *partition = &survey->partitions[i];

		if (partition->tier > lowest || !list_sorted_has(&partition->nodes, node))
			continue;
		if (partition->tier < lowest)
			list_free(&names);
		lowest = partition->tier;
		list_add_once(&names, partition->name);
	}
	return list_join(&names, ",");
}

static void add_option(struct list *argv, const char *option, const char *value)
{
	if (value != NULL)
		list_adopt(argv, string_format("--%s=%s", option, value));
}

/* Without the deadline, a job that found no slot would run after the window. NIL, unlike NONE,
 * does not have the node log the user in to get an environment. */
static void describe_job(const struct reconcile *pass, const struct window *window,
			 const char *node, struct list *argv)
{
	AUTO_FREE char *partitions = choose_partitions(&pass->survey, node);

	list_split(argv,
		   "sbatch --parsable --hold --exclusive --nodes=1 --mem=0 --no-requeue "
		   "--export=NIL --chdir=/ --output=/dev/null",
		   " ");
	list_adopt(argv, string_format("--job-name=" RECONCILE_PREFIX "%s", window->entry.name));
	list_adopt(argv,
		   string_format("--comment=" SURVEY_MARK " for %s %s", window->entry.name, node));
	list_adopt(argv, string_format("--time=%jd", (intmax_t)window->limit_s / 60));
	list_adopt(argv, string_format("--deadline=uts%jd", (intmax_t)window->start_s));
	add_option(argv, "nodelist", node);
	add_option(argv, "partition", window->partition != NULL ? window->partition : partitions);
	add_option(argv, "account", window->account);
	add_option(argv, "qos", window->qos);
}

static int submit(struct reconcile *pass, const struct window *window, const char *node,
		  struct buffer *error)
{
	AUTO_FREE char *path = path_join(paths_runtime(), "maintenance-job");
	AUTO_FREE char *script = maintenance_job_script(window, node);
	AUTO_BUFFER struct buffer answer = {0};
	AUTO_LIST struct list argv = {0};
	struct job_log_entry entry = {.state = JOB_LOG_HELD, .until_s = window->end_s};
	int result;

	if (file_write_text(path, script, 0600) < 0)
		return buffer_line(error, "cannot write %s: %m", path);
	describe_job(pass, window, node, &argv);
	list_add(&argv, path);
	result = survey_tell((const char *const *)argv.items, &answer, error);
	unlink(path);
	if (result < 0)
		return -1;
	if (sscanf(buffer_text(&answer), "%15[0-9]", entry.job) != 1)
		return buffer_line(error, "sbatch gave no job id");
	snprintf(entry.window, sizeof(entry.window), "%s", window->entry.name);
	snprintf(entry.node, sizeof(entry.node), "%s", node);
	digest_request(window, node, entry.digest, sizeof(entry.digest));
	*ARRAY_PUSH(pass->job_log.entries, pass->job_log.count) = entry;
	return 0;
}

void early_jobs_submit(struct reconcile *pass, const struct window *window)
{
	const struct list *nodes = &pass->survey.nodes;
	AUTO_LIST struct list late = {0};
	AUTO_LIST struct list refused = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (!window_has_job(window) || window->end_s <= pass->now_s)
		return;
	for (size_t i = 0; i < nodes->count; i++) {
		AUTO_BUFFER struct buffer error = {0};

		if (!window_has_node(window, nodes->items[i]) ||
		    job_log_find(&pass->job_log, window->entry.name, nodes->items[i]) != NULL)
			continue;
		if (!fits_before(pass, window))
			list_add(&late, nodes->items[i]);
		else if (has_time_to_work(pass) &&
			 submit(pass, window, nodes->items[i], &error) < 0)
			list_add(&refused, nodes->items[i]);
		if (why.length == 0 && error.length > 0)
			buffer_printf(&why, "the job is not submitted yet: %s", error.data);
	}
	reconcile_report(pass, window, &late,
			 "the command is not run: its time limit does not fit before the window");
	reconcile_report(pass, window, &refused, buffer_text(&why));
}

/* A job whose window has since been edited stays held until it can be cancelled. */
void early_jobs_release(struct reconcile *pass)
{
	for (size_t i = 0; i < pass->job_log.count; i++) {
		struct job_log_entry *entry = &pass->job_log.entries[i];
		const char *argv[] = {"scontrol", "release", entry->job, NULL};
		AUTO_BUFFER struct buffer ignored = {0};

		if (entry->state == JOB_LOG_HELD && is_still_wanted(pass, entry) &&
		    has_time_to_work(pass) && survey_tell(argv, NULL, &ignored) == 0)
			entry->state = JOB_LOG_QUEUED;
	}
}

void early_jobs_report(struct reconcile *pass)
{
	for (size_t w = 0; w < pass->windows.count; w++) {
		const struct window *window = &pass->windows.items[w];
		struct list nodes[JOB_LOG_STATES] = {0};

		for (size_t i = 0; i < pass->job_log.count; i++)
			if (strcmp(pass->job_log.entries[i].window, window->entry.name) == 0)
				list_add(&nodes[pass->job_log.entries[i].state],
					 pass->job_log.entries[i].node);
		for (size_t state = 0; state < JOB_LOG_STATES; state++) {
			reconcile_report(pass, window, &nodes[state], outcomes[state]);
			list_free(&nodes[state]);
		}
	}
}
