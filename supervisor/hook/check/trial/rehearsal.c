/* Comparing what two slurmctlds have made of the same saved state. */
#include "hook/check/trial/rehearsal.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hook/check/trial/pending_jobs.h"
#include "hook/slurm/client/node_info.h"
#include "hook/slurm/client/reservations.h"
#include "lib/base/text.h"

/* What a job has asked for or been given, and must keep. */
static const struct {
	size_t offset;
	const char *loss;
} belongings[] = {
	{offsetof(struct job, nodes), "would lose a node"},
	{offsetof(struct job, partitions), "would lose a partition"},
	{offsetof(struct job, licenses), "would lose a license"},
	{offsetof(struct job, features), "would lose a constraint"},
	{offsetof(struct job, reservation), "would lose its reservation"},
	{offsetof(struct job, required), "would lose a node that it asked for"},
	{offsetof(struct job, gres), "would lose a GRES"},
	{offsetof(struct job, gres_per_job), "would lose a GRES"},
	{offsetof(struct job, gres_per_task), "would lose a GRES"},
};

static int compare_numbers(const void *a, const void *b)
{
	return strcmp(((const struct job *)a)->number, ((const struct job *)b)->number);
}

/* The order of a job's partitions follows their priorities. */
static bool same_items(const char *a, const char *b)
{
	AUTO_LIST struct list first = {0};
	AUTO_LIST struct list second = {0};

	if (strcmp(a, b) == 0)
		return true;
	list_split(&first, a, ",");
	list_split(&second, b, ",");
	for (size_t i = 0; i < first.count; i++)
		if (!list_has(&second, first.items[i]))
			return false;
	return true;
}

/* Returns NULL if the job comes through unharmed. `after` is NULL if it has ended or is gone. */
static const char *fate_of(const struct job *before, const struct job *after)
{
	if (after == NULL || text_equal(after->state, "COMPLETING"))
		return before->pending && !before->started_since ? "would be removed from the queue"
								 : "would be killed";
	if (!before->pending && after->pending)
		return "would be killed and requeued";
	if (!text_equal(before->state, after->state) && text_equal(after->state, "SUSPENDED"))
		return "would be suspended";
	if (before->pending && before->priority > 0 && after->priority == 0)
		return "would be put on hold";
	for (size_t i = 0; i < COUNT_OF(belongings); i++)
		if (!same_items(*(const char *const *)((const char *)before + belongings[i].offset),
				*(const char *const *)((const char *)after + belongings[i].offset)))
			return belongings[i].loss;
	return NULL;
}

/* `intact` gets the pending jobs that have come through, as the candidate has them. */
static void compare_jobs(const struct jobs *before, struct jobs *after, struct harms *harms,
			 struct jobs *intact)
{
	if (after->count > 0)
		qsort(after->items, after->count, sizeof(struct job), compare_numbers);
	for (size_t i = 0; i < before->count; i++) {
		const struct job *job = &before->items[i];
		const struct job *twin = after->count > 0 ? bsearch(job, after->items, after->count,
								    sizeof(*job), compare_numbers)
							  : NULL;
		const char *fate = text_equal(job->state, "COMPLETING") ? NULL : fate_of(job, twin);

		if (fate != NULL)
			harms_add(harms, job, fate, NULL);
		else if (job->pending && !job->started_since && twin != NULL)
			*ARRAY_PUSH(intact->items, intact->count) = *twin;
	}
}

static int compare_reservations(struct review *review, const struct trial_daemon *control,
				const struct trial_daemon *next, struct buffer *error)
{
	const struct reservations *before = &review->reservations;
	struct reservations after = {0};
	int result = reservations_query_plain(&review->reservations, control->client_conf, error);

	if (result == 0 && before->count > 0)
		result = reservations_query_plain(&after, next->client_conf, error);
	for (size_t i = 0; result == 0 && i < before->count; i++) {
		const struct reservation *was = &before->items[i],
					 *is = reservations_find(&after, was->name);
		AUTO_FREE char *quote = NULL;

		if (was->end_s <= time(NULL) ||
		    (is != NULL && is->nodes.count >= was->nodes.count &&
		     text_equal(is->licenses, was->licenses)))
			continue;
		quote = harms_quote(&next->log, &control->log, "eservation", was->name);
		conf_say(NULL, &review->hook->holds, "the reservation %s would %s%s%s", was->name,
			 is == NULL			      ? "be deleted"
			 : is->nodes.count < was->nodes.count ? "lose a node"
							      : "lose a license",
			 quote != NULL ? ": " : "", quote != NULL ? quote : "");
	}
	reservations_free(&after);
	return result;
}

static int64_t room_for_dynamic_nodes(const struct config *config)
{
	const char *limit = conf_get(&config->conf, "MaxNodeCount");

	return limit != NULL ? strtoll(limit, NULL, 10) - (int64_t)config->nodes.count : 0;
}

/* Only the state has the dynamic nodes. Listing nodes is slow, so it is done only if they get less
 * room. */
static int compare_dynamic_nodes(struct review *review, const struct trial_daemon *control,
				 const struct trial_daemon *next, struct buffer *error)
{
	AUTO_NODE_INFOS struct node_infos before = {0};
	AUTO_NODE_INFOS struct node_infos after = {0};
	AUTO_LIST struct list kept = {0};
	AUTO_LIST struct list lost = {0};
	AUTO_FREE char *summary = NULL;

	if (room_for_dynamic_nodes(&review->next) >= room_for_dynamic_nodes(&review->now))
		return 0;
	if (node_info_query(&before, control->client_conf, NULL, error) != SLURM_ANSWERED ||
	    node_info_query(&after, next->client_conf, NULL, error) != SLURM_ANSWERED)
		return -1;
	for (size_t i = 0; i < after.count; i++)
		list_add(&kept, after.items[i].name);
	list_sort(&kept);
	node_info_mark_static(&before, &review->now.conf);
	for (size_t i = 0; i < before.count; i++)
		if (node_info_is(&before.items[i], NODE_DYNAMIC) &&
		    !node_info_is(&before.items[i], NODE_DOWN) &&
		    !list_sorted_has(&kept, before.items[i].name))
			list_add(&lost, before.items[i].name);
	summary = list_summary(&lost);
	if (lost.count > 0)
		conf_say(conf_find(&review->next.conf, "MaxNodeCount"), &review->hook->holds,
			 "these dynamic nodes would be dropped from the cluster: %s", summary);
	return 0;
}

/* After some ways of ending or starting a job, slurmctld does not save its state for five minutes.
 */
static void catch_up(struct jobs *jobs, const struct job_numbers *live_jobs)
{
	size_t kept = 0;

	if (live_jobs == NULL)
		return;
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		job->started_since =
			job->pending && list_sorted_has(&live_jobs->started, job->number);
		if (list_sorted_has(&live_jobs->started, job->number) ||
		    list_sorted_has(&live_jobs->pending, job->number))
			jobs->items[kept++] = *job;
	}
	jobs->count = kept;
}

int rehearsal_compare(struct review *review, const struct trial_daemon *control,
		      const struct trial_daemon *next, const struct job_numbers *live_jobs,
		      struct buffer *error)
{
	AUTO_JOBS struct jobs after = {0};
	AUTO_JOBS struct jobs intact = {0};
	struct harms harms = {.next_log = &next->log, .control_log = &control->log};
	int result = -1;

	trial_daemon_redirect_clients(0, 0);
	if (jobs_query_two(&review->jobs, control->client_conf, &after, next->client_conf, error) &&
	    compare_reservations(review, control, next, error) == 0 &&
	    compare_dynamic_nodes(review, control, next, error) == 0) {
		catch_up(&review->jobs, live_jobs);
		compare_jobs(&review->jobs, &after, &harms, &intact);
		pending_jobs_check(review, control->client_conf, next->client_conf, &intact,
				   &harms);
		harms_hold(&harms, review);
		result = 0;
	}
	trial_daemon_restore_clients();
	return result;
}
