/* Limits that slurmctld enforces on a timer or on a later request, so that a start does not show
 * what lowering one does to the jobs that run. */
#include <time.h>

#include "hook/check/affected_jobs.h"
#include "lib/base/text.h"

struct rule {
	const char *key;
	/* Whether a running job would be harmed by this lower limit. */
	bool (*harms)(const struct review *review, const struct job *job, int64_t limit);
	const char *fate, *cause;
};

static bool is_in_overtime(const struct review *review, const struct job *job, int64_t limit)
{
	(void)review, (void)limit;
	return job->end_s <= time(NULL);
}

static bool overruns_reservation(const struct review *review, const struct job *job, int64_t limit)
{
	const struct reservation *reservation =
		reservations_find(&review->reservations, job->reservation);

	return reservation != NULL && reservation->end_s + limit * 60 < job->end_s;
}

static bool has_too_many_tasks(const struct review *review, const struct job *job, int64_t limit)
{
	(void)review;
	return job->tasks > limit * MAX(job->min_nodes, 1);
}

static bool awaits_its_nodes(const struct review *review, const struct job *job, int64_t limit)
{
	(void)review, (void)limit;
	return text_equal(job->state, "CONFIGURING");
}

static const struct rule rules[] = {
	{"OverTimeLimit", is_in_overtime, "would be killed",
	 "it runs past its time limit, and OverTimeLimit is lowered"},
	{"ResvOverRun", overruns_reservation, "would be killed",
	 "it runs past the end of its reservation, and ResvOverRun is lowered"},
	{"MaxTasksPerNode", has_too_many_tasks, "could start no further step",
	 "it has more tasks on a node than MaxTasksPerNode"},
	{"ResumeTimeout", awaits_its_nodes, "could be requeued",
	 "its nodes are still starting, and ResumeTimeout is lowered"},
};

/* The partition's own value if it has one, and else the cluster's. */
static int64_t limit_for(const struct conf *conf, const char *key, const char *partition,
			 const struct conf_line **line)
{
	const char *value = keys_value(conf, key);

	*line = keys_line(conf, key);
	for (size_t i = 0; i < conf->count; i++) {
		if (!text_equal(conf_line_name(&conf->lines[i], "PartitionName"), partition) ||
		    keys_attribute(conf, &conf->lines[i], key) == NULL)
			continue;
		*line = &conf->lines[i];
		value = keys_attribute(conf, *line, key);
	}
	return keys_number(value);
}

/* Jobs are many and partitions few, so the limits are looked up only when the partition differs. */
static void apply_rule(const struct review *review, const struct rule *rule,
		       const struct jobs *jobs)
{
	const struct conf_line *line = NULL, *blamed = NULL;
	AUTO_LIST struct list affected = {0};
	const char *partition = NULL;
	int64_t before = 0, after = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];

		if (job->pending || text_equal(job->state, "COMPLETING"))
			continue;
		if (!text_equal(partition, job->partitions)) {
			partition = job->partitions;
			before = limit_for(&review->now.conf, rule->key, partition, &line);
			after = limit_for(&review->next.conf, rule->key, partition, &line);
		}
		if (after < before && rule->harms(review, job, after)) {
			affected_jobs_add(&affected, job);
			blamed = line;
		}
	}
	affected_jobs_hold(review, blamed, &affected, rule->fate, rule->cause);
}

void delayed_check(struct review *review, const struct jobs *jobs)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		apply_rule(review, &rules[i], jobs);
}
