/* Limits that slurmctld enforces on a timer or on a later request, so that a start does not show
 * what lowering one does to the jobs that run. */
#include <string.h>
#include <time.h>

#include "hook/check/affected_jobs.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* By default slurmctld itself gives a node this long to answer a ping. */
enum { BRIEFEST_SLURMD_TIMEOUT_S = 10 };

struct rule {
	const char *key;
	/* Whether the job would be harmed by this lower limit. */
	bool (*harms)(const struct review *review, const struct job *job, int64_t limit);
	const char *fate, *cause;
	bool harms_pending_jobs;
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

/* An id is such as 7_2, or 7_[1,4-90%2] with a limit on how many tasks run at once. */
static bool has_higher_index(const struct review *review, const struct job *job, int64_t limit)
{
	const char *first = job->id + strcspn(job->id, "_");
	AUTO_FREE char *tasks = string_copy_part(first, strcspn(first, "%"));
	AUTO_LIST struct list indexes = list_of(tasks, "_[],-:.");
	bool higher = false;

	(void)review;
	for (size_t i = 0; i < indexes.count; i++)
		higher |= keys_number(indexes.items[i]) >= limit;
	return higher;
}

static const struct rule rules[] = {
	{"OverTimeLimit", is_in_overtime, "would be killed",
	 "it runs past its time limit, and OverTimeLimit is lowered", false},
	{"ResvOverRun", overruns_reservation, "would be killed",
	 "it runs past the end of its reservation, and ResvOverRun is lowered", false},
	{"MaxTasksPerNode", has_too_many_tasks, "could start no further step",
	 "it has more tasks on a node than MaxTasksPerNode", false},
	{"MaxArraySize", has_higher_index, "could no longer be named by its index",
	 "MaxArraySize is lowered", true},
	{"ResumeTimeout", awaits_its_nodes, "could be requeued",
	 "its nodes are still starting, and ResumeTimeout is lowered", false},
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

		if ((job->pending && !rule->harms_pending_jobs) ||
		    text_equal(job->state, "COMPLETING"))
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

static bool kills_on_dead_dependency(const struct conf *conf)
{
	return conf_has_option(conf, "DependencyParameters", "kill_invalid_depend");
}

static void check_dependencies(const struct review *review, const struct jobs *jobs)
{
	AUTO_LIST struct list affected = {0};

	if (kills_on_dead_dependency(&review->now.conf) ||
	    !kills_on_dead_dependency(&review->next.conf))
		return;
	for (size_t i = 0; i < jobs->count; i++)
		if (text_equal(jobs->items[i].reason, "DependencyNeverSatisfied"))
			affected_jobs_add(&affected, &jobs->items[i]);
	affected_jobs_hold(review, keys_line(&review->next.conf, "DependencyParameters"), &affected,
			   "would be removed from the queue",
			   "its dependency can never be satisfied");
}

/* Whether a partition of the job takes jobs from the host that submitted it. */
static bool admits_submit_host(const struct conf *conf, const struct job *job)
{
	AUTO_LIST struct list partitions = list_of(job->partitions, ",");

	for (size_t i = 0; i < conf->count; i++) {
		const char *name = conf_line_name(&conf->lines[i], "PartitionName"), *allowed;
		AUTO_LIST struct list hosts = {0};

		if (name == NULL || !list_has(&partitions, name))
			continue;
		allowed = keys_attribute(conf, &conf->lines[i], "AllocNodes");
		if (allowed == NULL || text_same_word(allowed, "ALL") ||
		    (hostlist_expand(allowed, &hosts) && list_has(&hosts, job->submit_host)))
			return true;
	}
	return false;
}

/* The rehearsal cannot show this, as its test jobs all come from the controller. */
static void check_submit_hosts(const struct review *review, const struct jobs *jobs)
{
	AUTO_LIST struct list affected = {0};
	bool changed = false;

	for (size_t i = 0; i < review->changes.count; i++)
		changed |= text_same_word(text_or(review->changes.items[i].key, ""), "AllocNodes");
	for (size_t i = 0; changed && i < jobs->count; i++)
		if (jobs->items[i].pending &&
		    admits_submit_host(&review->now.conf, &jobs->items[i]) &&
		    !admits_submit_host(&review->next.conf, &jobs->items[i]))
			affected_jobs_add(&affected, &jobs->items[i]);
	affected_jobs_hold(review, NULL, &affected, "could never start",
			   "AllocNodes would no longer have the host that submitted it");
}

static bool is_turned_off(const struct conf *conf, const char *interval)
{
	AUTO_FREE char *value = conf_get_option(conf, "SchedulerParameters", interval);

	return text_equal(value, "-1");
}

static bool schedules(const struct conf *conf)
{
	return !is_turned_off(conf, "sched_interval") ||
	       (text_same_word(path_name(keys_value(conf, "SchedulerType")), "backfill") &&
		!is_turned_off(conf, "bf_interval"));
}

/* The rehearsal cannot show this, as it turns both schedulers off itself. */
static void check_schedulers(const struct review *review)
{
	if (schedules(&review->now.conf) && !schedules(&review->next.conf))
		conf_say(keys_line(&review->next.conf, "SchedulerParameters"), &review->hook->holds,
			 "no batch job would start, as neither the main scheduler nor backfill "
			 "would run");
}

static bool is_too_brief(const struct conf *conf)
{
	int64_t timeout_s = keys_number(keys_value(conf, "SlurmdTimeout"));

	return timeout_s > 0 && timeout_s < BRIEFEST_SLURMD_TIMEOUT_S;
}

static void check_slurmd_timeout(const struct review *review, const struct jobs *jobs)
{
	AUTO_LIST struct list affected = {0};

	if (!is_too_brief(&review->next.conf) ||
	    text_equal(keys_value(&review->now.conf, "SlurmdTimeout"),
		       keys_value(&review->next.conf, "SlurmdTimeout")))
		return;
	for (size_t i = 0; i < jobs->count; i++)
		if (!jobs->items[i].pending)
			affected_jobs_add(&affected, &jobs->items[i]);
	affected_jobs_hold(review, keys_line(&review->next.conf, "SlurmdTimeout"), &affected,
			   "could be killed", "one missed ping would set its node down");
}

void delayed_check(struct review *review, const struct jobs *jobs)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		apply_rule(review, &rules[i], jobs);
	check_dependencies(review, jobs);
	check_submit_hosts(review, jobs);
	check_schedulers(review);
	check_slurmd_timeout(review, jobs);
}
