/* The text of `slurm-init-syncer status`. */
#include "syncer/progress.h"

#include <time.h>

#include "syncer/options.h"

static void describe_jobs(const struct slurm_node *node, struct buffer *text)
{
	AUTO_FREE char *names = list_join(&node->jobs, ", ");
	time_t end = (time_t)node->end_s;
	char when[32];
	struct tm parts;

	buffer_printf(text, "; it waits for %s%s",
		      node->jobs.count == 0 ? "a job that is ending"
		      : node->job_count > 1 ? "jobs "
					    : "job ",
		      names);
	if (node->jobs.count > 0 && node->job_count > (int64_t)node->jobs.count)
		buffer_printf(text, " and %jd more",
			      (intmax_t)node->job_count - (intmax_t)node->jobs.count);
	if (node->end_s > 0 && node->end_s < INT64_MAX && gmtime_r(&end, &parts) != NULL &&
	    strftime(when, sizeof(when), "%Y-%m-%d %H:%M", &parts) > 0)
		buffer_printf(text, ", until %s UTC at the latest", when);
}

/* Returns whether anyone has to wait for the pod. One that has no host may never get one. */
static bool describe_pod(const struct decision *decision, struct buffer *text)
{
	const struct pod *pod = decision->pod;
	const char *reason = plan_drain_reason(decision);

	if (decision->fate == FATE_TERMINATING)
		buffer_line(text, "  %s: it is terminating", pod->object.name);
	else if (reason != NULL)
		buffer_line(text, "  %s: %s", pod->object.name, reason);
	else if (!pod->is_ready)
		buffer_line(text, "  %s: it %s", pod->object.name,
			    pod->host != NULL ? "is not ready" : "has no host yet");
	else if (decision->is_outdated && decision->node == NULL)
		buffer_line(text, "  %s: Slurm has no node of its name, so it is not replaced",
			    pod->object.name);
	if (decision->fate != FATE_STAYS && decision->node != NULL && plan_has_jobs(decision))
		describe_jobs(decision->node, text);
	if (decision->fate == FATE_HOST_CLOSED && !decision->is_outdated)
		return plan_has_jobs(decision) ||
		       (decision->node != NULL && decision->node->drained == NULL);
	return decision->fate != FATE_STAYS || decision->is_outdated ||
	       (!pod->is_ready && pod->host != NULL);
}

static bool describe_group(const struct plan *plan, const struct workload *workload,
			   struct buffer *text)
{
	AUTO_BUFFER struct buffer lines = {0};
	int64_t current = 0, available = 0, queued = 0;
	bool is_complete = workload->is_settled;

	for (const struct decision *each = plan->items; each < plan->items + plan->count; each++) {
		if (each->workload != workload)
			continue;
		current += !each->is_outdated && each->fate != FATE_SURPLUS &&
			   each->fate != FATE_TERMINATING;
		available += plan_is_available(each);
		queued += each->is_outdated && each->fate == FATE_STAYS;
		is_complete &= !describe_pod(each, &lines);
	}
	buffer_line(text, "%s: %jd of %jd up to date, %jd ready", workload->group,
		    (intmax_t)current, (intmax_t)workload->desired, (intmax_t)available);
	if (!workload->is_settled)
		buffer_add(text, "; Kubernetes has yet to take up a change");
	if (queued > 0)
		buffer_printf(
			text, ", %jd outdated and still in service (maxUnavailable is %jd)",
			(intmax_t)queued,
			(intmax_t)options_max_unavailable(workload->group, workload->desired));
	if (lines.length > 0)
		buffer_line(text, "%s", lines.data);
	return is_complete && current >= workload->desired;
}

bool progress_describe(const struct plan *plan, const struct world *world, struct buffer *text)
{
	const struct objects *sets[] = {&world->stateful_sets, &world->daemon_sets};
	AUTO_BUFFER struct buffer others = {0};
	AUTO_LIST struct list groups = {0};
	bool is_complete = true;

	for (size_t i = 0; i < COUNT_OF(sets); i++)
		FOR_EACH(const struct object, object, sets[i]) {
			const struct workload *workload = (const struct workload *)object;
			struct buffer group = {0};

			if (!workload->is_ours)
				continue;
			is_complete &= describe_group(plan, workload, &group);
			list_adopt(&groups, buffer_take(&group));
		}
	list_sort(&groups);
	FOR_EACH(const char, group, &groups)
		buffer_line(text, "%s", group);
	for (const struct decision *each = plan->items; each < plan->items + plan->count; each++)
		if (each->workload == NULL || !each->workload->is_ours)
			is_complete &= !describe_pod(each, &others);
	if (others.length > 0)
		buffer_line(text, "in no group:\n%s", others.data);
	return is_complete;
}
