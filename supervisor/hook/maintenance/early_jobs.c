/* Opportunistic maintenance, on the controller: submitting and following the jobs. */
#include "hook/maintenance/early_jobs.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "hook/maintenance/maintenance_job.h"
#include "hook/slurm/client/batch_job.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

#define JOB_COMMENT_START RECONCILE_COMMENT " for "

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
	snprintf(digest, size, "%.*s", (int)size - 1, hex);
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

/* The caller frees it. */
static char *job_comment(const char *window, const char *node)
{
	return string_format(JOB_COMMENT_START "%s %s", window, node);
}

/* The id alone is not enough: a controller that has lost its state uses the same ids again. */
static bool is_job_of(const struct job *job, const struct job_log_entry *entry)
{
	AUTO_FREE char *comment = NULL;

	if (strcmp(job->number, entry->job) != 0)
		return false;
	comment = job_comment(entry->window, entry->node);
	return strcmp(job->comment, comment) == 0;
}

static const struct job *job_of(const struct reconcile *pass, const struct job_log_entry *entry)
{
	for (size_t i = 0; i < pass->admin_jobs.count; i++)
		if (is_job_of(&pass->admin_jobs.items[i], entry))
			return &pass->admin_jobs.items[i];
	return NULL;
}

static bool withdraw(struct reconcile *pass, const struct job *job)
{
	return has_time_to_work(pass) && batch_job_cancel_pending(job->number);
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

static enum job_log_state state_of(const struct job *job)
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

/* An entry is dropped only if its job is known never to have started. */
static void follow_job(struct reconcile *pass, struct job_log_entry *entry)
{
	const struct job *job = job_of(pass, entry);

	if (job == NULL)
		entry->state = JOB_LOG_LOST;
	else if ((text_equal(job->state, "DEADLINE") && entry->state != JOB_LOG_RUNNING) ||
		 (job->pending && !is_still_wanted(pass, entry) && withdraw(pass, job)))
		job_log_drop(&pass->job_log, entry);
	else if (!job->pending)
		entry->state = state_of(job);
}

/* A job that was submitted just before a crash, so that it was never logged or released. */
static bool is_unlogged(const struct reconcile *pass, const struct job *job)
{
	if (!job->pending || !text_starts(job->comment, JOB_COMMENT_START))
		return false;
	for (size_t i = 0; i < pass->job_log.count; i++)
		if (is_job_of(job, &pass->job_log.entries[i]))
			return false;
	return true;
}

void early_jobs_follow(struct reconcile *pass)
{
	for (size_t i = 0; i < pass->admin_jobs.count; i++)
		if (is_unlogged(pass, &pass->admin_jobs.items[i]))
			withdraw(pass, &pass->admin_jobs.items[i]);
	for (size_t i = pass->job_log.count; i-- > 0;)
		if (job_log_is_open(&pass->job_log.entries[i]))
			follow_job(pass, &pass->job_log.entries[i]);
}

/* The node's partitions of the lowest PriorityTier. In a higher one the job could preempt. */
static char *choose_partitions(const struct reconcile *pass, const char *node)
{
	AUTO_LIST struct list names = {0};
	int64_t lowest = INT64_MAX;

	for (size_t i = 0; i < pass->partitions.count; i++) {
		const struct partition_info *partition = &pass->partitions.items[i];

		if (partition->priority_tier > lowest || !hostlist_contains(partition->nodes, node))
			continue;
		if (partition->priority_tier < lowest)
			list_free(&names);
		lowest = partition->priority_tier;
		list_add(&names, partition->name);
	}
	return list_join(&names, ",");
}

static int submit(struct reconcile *pass, const struct window *window, const char *node,
		  struct buffer *error)
{
	AUTO_FREE char *name = string_format(RECONCILE_PREFIX "%s", window->entry.name);
	AUTO_FREE char *comment = job_comment(window->entry.name, node);
	AUTO_FREE char *script = maintenance_job_script(window, node);
	AUTO_FREE char *partitions = choose_partitions(pass, node);
	const struct batch_job job = {
		.name = name,
		.comment = comment,
		.node = node,
		.script = script,
		.partitions = window->partition != NULL ? window->partition : partitions,
		.account = window->account,
		.qos = window->qos,
		.time_limit_s = window->limit_s,
		/* Without a deadline, a job that found no slot would run after the window. */
		.deadline_s = window->start_s,
	};
	AUTO_FREE char *id = batch_job_submit(&job, error);
	struct job_log_entry entry = {.state = JOB_LOG_HELD, .until_s = window->end_s};

	if (id == NULL)
		return -1;
	snprintf(entry.job, sizeof(entry.job), "%s", id);
	snprintf(entry.window, sizeof(entry.window), "%s", window->entry.name);
	snprintf(entry.node, sizeof(entry.node), "%s", node);
	digest_request(window, node, entry.digest, sizeof(entry.digest));
	*ARRAY_PUSH(pass->job_log.entries, pass->job_log.count) = entry;
	return 0;
}

void early_jobs_submit(struct reconcile *pass, const struct window *window)
{
	AUTO_LIST struct list late = {0};
	AUTO_LIST struct list refused = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (!window_has_job(window) || window->end_s <= pass->now_s)
		return;
	FOR_EACH(const char, node, &pass->nodes) {
		AUTO_BUFFER struct buffer error = {0};

		if (!window_has_node(window, node) ||
		    job_log_find(&pass->job_log, window->entry.name, node) != NULL)
			continue;
		if (!fits_before(pass, window))
			list_add(&late, node);
		else if (has_time_to_work(pass) && submit(pass, window, node, &error) < 0)
			list_add(&refused, node);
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

		if (entry->state == JOB_LOG_HELD && is_still_wanted(pass, entry) &&
		    has_time_to_work(pass) && batch_job_release(entry->job))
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
