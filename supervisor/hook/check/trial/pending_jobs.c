/* Whether pending jobs, and new ones, could still start on the candidate. Slurm has no such
 * question about a job that is queued, so its request is submitted again as a test, in its owner's
 * name. Jobs of one owner that ask for the same are of one kind, and one test stands for them all.
 */
#include "hook/check/trial/pending_jobs.h"

#include <stdlib.h>
#include <string.h>

#include "hook/check/trial/trial_daemon.h"
#include "hook/slurm/client/job_probe.h"
#include "hook/slurm/client/partition_info.h"
#include "lib/base/account.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* The gate keeps the controller paused meanwhile. After a check, only the newest jobs are left to
 * try. */
enum { CHECK_BUDGET_MS = 5000, GATE_BUDGET_MS = 200 };
enum { MOST_SUBMITTERS = 4, NOBODY = 65534 };

struct request {
	const struct job *job;
	struct list options;
};

struct kind {
	const struct request *first; /* the others follow it */
	size_t count;
};

static int compare_kinds(const struct request *a, const struct request *b)
{
	int order = strcmp(a->job->user, b->job->user);

	for (size_t i = 0; order == 0 && i < MIN(a->options.count, b->options.count); i++)
		order = strcmp(a->options.items[i], b->options.items[i]);
	return order != 0 ? order : (int)a->options.count - (int)b->options.count;
}

static int by_kind_and_age(const void *first, const void *second)
{
	const struct request *a = first, *b = second;
	int order = compare_kinds(a, b);

	return order != 0 ? order : strverscmp(a->job->number, b->job->number);
}

static int newest_first(const void *first, const void *second)
{
	const struct kind *a = first, *b = second;

	return strverscmp(b->first[b->count - 1].job->number, a->first[a->count - 1].job->number);
}

/* Sorts the requests. The caller frees the array. */
static struct kind *find_kinds(struct request *requests, size_t request_count, size_t *count)
{
	struct kind *kinds = NULL;

	qsort(requests, request_count, sizeof(*requests), by_kind_and_age);
	for (size_t i = 0; i < request_count; i++) {
		if (i == 0 || compare_kinds(&requests[i - 1], &requests[i]) != 0)
			ARRAY_PUSH(kinds, *count)->first = &requests[i];
		kinds[*count - 1].count++;
	}
	if (kinds != NULL)
		qsort(kinds, *count, sizeof(*kinds), newest_first);
	return kinds;
}

/* A test submission does not raise a job's CPUs to fit MaxMemPerCPU, as a real one does. */
static bool needs_real_submissions(const struct review *review)
{
	for (size_t i = 0; i < review->next.conf.count; i++)
		if (conf_line_get(&review->next.conf.lines[i], "MaxMemPerCPU") != NULL)
			return true;
	return false;
}

static bool could_start(const struct review *review, const char *conf_path,
			const struct request *request, struct buffer *why)
{
	trial_daemon_redirect_clients(request->job->uid, request->job->gid);
	return job_probe_could_start(conf_path, &request->options, needs_real_submissions(review),
				     why);
}

/* The owners of the newest jobs stand for all users. With no jobs, root and nobody do. */
static size_t choose_submitters(const struct jobs *jobs, struct account *accounts)
{
	size_t count = 0;

	for (size_t i = jobs->count; i-- > 0 && count < MOST_SUBMITTERS;) {
		const struct job *job = &jobs->items[i];
		size_t known = 0;

		while (known < count && accounts[known].uid != job->uid)
			known++;
		if (known == count && job->uid != 0)
			accounts[count++] = (struct account){(uid_t)job->uid, (gid_t)job->gid};
	}
	if (count == 0) {
		accounts[count++] = (struct account){0, 0};
		accounts[count++] = (struct account){NOBODY, NOBODY};
	}
	return count;
}

static bool takes_a_new_job(const struct review *review, const char *conf_path,
			    const struct conf *conf, struct buffer *why)
{
	struct account accounts[MOST_SUBMITTERS];
	size_t count = choose_submitters(&review->jobs, accounts);
	AUTO_LIST struct list partitions = {0};
	AUTO_LIST struct list options = {0};
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < conf->count; i++) {
		const char *name = conf_line_name(&conf->lines[i], "PartitionName");

		if (name != NULL && strcasecmp(name, "DEFAULT") != 0)
			list_add(&partitions, name);
	}
	names = list_join(&partitions, ",");
	list_adopt(&options, string_format("--partition=%s", names));
	for (size_t i = 0; i < count; i++) {
		buffer_free(why);
		trial_daemon_redirect_clients(accounts[i].uid, accounts[i].gid);
		if (job_probe_could_start(conf_path, &options, needs_real_submissions(review), why))
			return true;
	}
	return false;
}

/* The control has the partitions' saved states. One that drains would still start its jobs. */
static void open_draining_partitions(const char *conf_path)
{
	AUTO_PARTITION_INFOS struct partition_infos partitions = {0};

	trial_daemon_redirect_clients(0, 0);
	partition_info_query(&partitions, conf_path, NULL);
	for (size_t i = 0; i < partitions.count; i++)
		if (text_equal(partitions.items[i].state, "DRAIN"))
			partition_info_set_state(conf_path, partitions.items[i].name, "UP", NULL);
}

/* Returns whether it has held the change. */
static bool check_new_job(struct review *review, const char *control, const char *next)
{
	AUTO_BUFFER struct buffer why = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (takes_a_new_job(review, next, &review->next.conf, &why) ||
	    !takes_a_new_job(review, control, &review->now.conf, &ignored))
		return false;
	conf_say(NULL, &review->hook->holds, "no new job could start with the default options: %s",
		 why.data);
	return true;
}

static bool is_eligible(const struct job *job)
{
	return job->priority > 0 && !text_equal(job->reason, "BeginTime") &&
	       !text_starts(job->reason, "Dependency");
}

/* `preempted` has the jobs that are reported already. */
static void check_preemption(const struct review *review, const char *control, const char *next,
			     const struct kind *kind, struct list *preempted, struct harms *harms)
{
	const struct request *request = kind->first;
	AUTO_LIST struct list before = {0};
	AUTO_LIST struct list after = {0};
	AUTO_FREE char *cause = NULL;

	while (request < kind->first + kind->count && !is_eligible(request->job))
		request++;
	if (request < kind->first + kind->count)
		job_probe_preemptees(next, &request->options, &after);
	if (after.count == 0)
		return;
	job_probe_preemptees(control, &request->options, &before);
	cause = string_format("the pending job %s would take its place", request->job->id);
	for (size_t i = 0; i < review->jobs.count; i++) {
		const struct job *job = &review->jobs.items[i];

		if (!list_has(&after, job->number) || list_has(&before, job->number) ||
		    list_has(preempted, job->number))
			continue;
		list_add(preempted, job->number);
		harms_add(harms, job, "would be preempted", cause);
	}
}

/* Returns whether it has also tried a new job. */
static bool check_kinds(struct review *review, const char *control, const char *next,
			const struct kind *kinds, size_t count, struct harms *harms)
{
	int64_t deadline_ms =
		clock_now_ms() + (review->approved ? GATE_BUDGET_MS : CHECK_BUDGET_MS);
	bool preempts =
		!text_same_word(path_name(keys_value(&review->next.conf, "PreemptType")), "none");
	AUTO_LIST struct list preempted = {0};
	size_t done = 0, failures = 0;

	for (; done < count && (done == 0 || clock_now_ms() < deadline_ms); done++) {
		const struct kind *kind = &kinds[done];
		AUTO_BUFFER struct buffer why = {0};
		AUTO_BUFFER struct buffer ignored = {0};

		if (could_start(review, next, kind->first, &why)) {
			if (preempts)
				check_preemption(review, control, next, kind, &preempted, harms);
			continue;
		}
		if (failures++ == 0) {
			open_draining_partitions(control);
			/* If every submission is refused, the tests say nothing about the queue. */
			if (check_new_job(review, control, next))
				return true;
		}
		if (could_start(review, control, kind->first, &ignored))
			for (size_t i = 0; i < kind->count; i++)
				harms_add(harms, kind->first[i].job, "could never start", why.data);
	}
	if (done < count && !review->approved)
		buffer_line(&review->hook->warnings,
			    "there was no time to try %zu of the %zu kinds of pending job",
			    count - done, count);
	return failures > 0;
}

void pending_jobs_check(struct review *review, const char *control_conf, const char *next_conf,
			const struct jobs *pending, struct harms *harms)
{
	AUTO_FREE struct request *requests =
		memory_zeroed((pending->count + 1) * sizeof(*requests));
	AUTO_FREE struct kind *kinds = NULL;
	size_t count = 0;

	for (size_t i = 0; i < pending->count; i++) {
		requests[i].job = &pending->items[i];
		job_probe_describe(requests[i].job, &requests[i].options);
	}
	kinds = find_kinds(requests, pending->count, &count);
	if (!check_kinds(review, control_conf, next_conf, kinds, count, harms) &&
	    harms->count == 0 && !review->approved)
		check_new_job(review, control_conf, next_conf);
	for (size_t i = 0; i < pending->count; i++)
		list_free(&requests[i].options);
}
