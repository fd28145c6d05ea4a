/* Limits on what a job's steps use. Whether one would bite is asked of the live cluster. */
#include "hook/check/affected_jobs.h"
#include "hook/slurm/client/step_usage.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum {
	MEASURING_BUDGET_MS = 5000,
	/* Slurm does not tell how many steps a job has finished. Any job may have had this many. */
	USUAL_STEP_COUNT = 100,
};

/* The percentage of a job's memory limit at which slurmd kills it, or 0 if it does not. */
static int64_t enforced_percent(const struct conf *conf, bool virtual)
{
	if (!conf_has_option(conf, "JobAcctGatherParams", "OverMemoryKill") ||
	    text_same_word(path_name(keys_value(conf, "JobAcctGatherType")), "none"))
		return 0;
	return virtual ? keys_number(keys_value(conf, "VSizeFactor")) : 100;
}

/* The new percentage if it is stricter, and else 0. */
static int64_t tightened_percent(const struct review *review, bool virtual)
{
	int64_t before = enforced_percent(&review->now.conf, virtual);
	int64_t after = enforced_percent(&review->next.conf, virtual);

	return before == 0 || after < before ? after : 0;
}

static bool exceeds(int64_t used, const struct job *job, int64_t percent)
{
	return percent > 0 && used > step_usage_memory_limit(job) / 100 * percent;
}

static void check_memory(struct review *review, const char *conf_path, const struct jobs *jobs)
{
	int64_t resident = tightened_percent(review, false),
		virtual = tightened_percent(review, true);
	int64_t deadline_ms = clock_now_ms() + MEASURING_BUDGET_MS;
	const struct conf_line *line =
		keys_line(&review->next.conf, resident > 0 ? "JobAcctGatherParams" : "VSizeFactor");
	AUTO_LIST struct list over = {0};
	AUTO_LIST struct list unmeasured = {0};

	for (size_t i = 0; resident + virtual > 0 && i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];
		struct memory_use use;

		if (job->pending || text_equal(job->state, "COMPLETING") ||
		    text_equal(job->memory, "0"))
			continue;
		if (review->in_gate || clock_now_ms() > deadline_ms ||
		    !step_usage_memory(conf_path, job, &use))
			affected_jobs_add(&unmeasured, job);
		else if (exceeds(use.resident, job, resident) || exceeds(use.virtual, job, virtual))
			affected_jobs_add(&over, job);
	}
	affected_jobs_hold(review, line, &over, "would be killed",
			   "it uses more memory than it asked for, and that would now be enforced");
	affected_jobs_hold(
		review, line, &unmeasured, "could be killed",
		"its memory limit would now be enforced, and its use could not be measured");
}

static void check_step_count(struct review *review, const char *conf_path, const struct jobs *jobs)
{
	int64_t limit = keys_number(keys_value(&review->next.conf, "MaxStepCount"));
	AUTO_LIST struct list at_limit = {0};
	AUTO_LIST struct list affected = {0};

	if (limit >= keys_number(keys_value(&review->now.conf, "MaxStepCount")))
		return;
	if (!review->in_gate)
		step_usage_jobs_past(conf_path, limit - 1, &at_limit);
	for (size_t i = 0; i < jobs->count; i++)
		if (!jobs->items[i].pending &&
		    (limit < USUAL_STEP_COUNT || list_has(&at_limit, jobs->items[i].id)))
			affected_jobs_add(&affected, &jobs->items[i]);
	affected_jobs_hold(review, keys_line(&review->next.conf, "MaxStepCount"), &affected,
			   "could be refused further steps", "MaxStepCount is lowered");
}

/* In the gate nothing can be asked. If the check has asked a moment ago, that is enough. */
void usage_check(struct review *review, const struct jobs *jobs)
{
	AUTO_FREE char *conf_path = path_join(review->now.directory, SLURM_CONF);

	if (review->approved)
		return;
	check_memory(review, conf_path, jobs);
	check_step_count(review, conf_path, jobs);
}
