/* Deciding what should happen to each compute pod. */
#include "syncer/plan.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/protocol/syncer.h"
#include "syncer/options.h"

/* The order in which a rollout takes the outdated pods. */
enum turn { TURN_NOT_READY, TURN_DRAINED, TURN_IDLE, TURN_DRAINING, TURN_BUSY };

bool plan_has_jobs(const struct decision *decision)
{
	return decision->node != NULL && decision->node->job_count > 0 &&
	       decision->pod->host != NULL && !decision->pod->has_ended;
}

static bool is_drained_for_rollout(const struct decision *decision)
{
	return decision->node != NULL && text_equal(decision->node->drained, REASON_OUTDATED);
}

/* A pod with no owner at all was let go on purpose, as by `kubectl delete --cascade=orphan`. */
static bool is_surplus(const struct decision *decision)
{
	const char *dash = strrchr(decision->pod->object.name, '-');
	int64_t ordinal;

	if (decision->workload == NULL)
		return decision->pod->owner != NULL;
	return !decision->pod->is_per_host && dash != NULL && text_number(dash + 1, &ordinal) &&
	       ordinal >= decision->workload->desired;
}

/* Until a workload is settled its revision may be stale, so a rollout stands still. */
static struct decision decide(struct pod *pod, const struct world *world)
{
	const struct workload *workload = objects_get(
		pod->is_per_host ? &world->daemon_sets : &world->stateful_sets, pod->owner);
	struct decision decision = {
		.pod = pod,
		.workload = workload != NULL && text_equal(workload->object.uid, pod->owner_uid)
				    ? workload
				    : NULL,
		.host = objects_get(&world->hosts, pod->host),
		.node = pod->node != NULL ? dict_get(&world->slurm.by_name, pod->node) : NULL,
	};

	if (decision.workload != NULL && workload->is_ours)
		decision.is_outdated = workload->is_settled
					       ? !text_equal(pod->revision, workload->revision)
					       : is_drained_for_rollout(&decision);
	if (pod->is_terminating)
		decision.fate = FATE_TERMINATING;
	else if (is_surplus(&decision))
		decision.fate = FATE_SURPLUS;
	else if (decision.host != NULL && decision.host->closed != NULL)
		decision.fate = FATE_HOST_CLOSED;
	return decision;
}

bool plan_is_available(const struct decision *decision)
{
	return decision->pod->is_ready && !decision->pod->is_terminating &&
	       decision->fate != FATE_SURPLUS;
}

/* Only a DaemonSet's pod can come back on a cordoned host. A ready pod that Slurm does not know may
 * have jobs under another name. */
static bool may_be_replaced(const struct decision *decision)
{
	return decision->is_outdated && (decision->node != NULL || !decision->pod->is_ready) &&
	       (decision->fate == FATE_STAYS ||
		(decision->fate == FATE_HOST_CLOSED && decision->pod->is_per_host));
}

static enum turn find_turn(const struct decision *decision)
{
	if (!decision->pod->is_ready)
		return TURN_NOT_READY;
	if (!plan_has_jobs(decision))
		return decision->node->drained != NULL ? TURN_DRAINED : TURN_IDLE;
	return is_drained_for_rollout(decision) ? TURN_DRAINING : TURN_BUSY;
}

/* Of two busy nodes, the one whose jobs must end sooner goes first. */
static int compare_turns(const void *left, const void *right)
{
	const struct decision *a = *(struct decision *const *)left,
			      *b = *(struct decision *const *)right;

	if (find_turn(a) != find_turn(b))
		return find_turn(a) < find_turn(b) ? -1 : 1;
	if (find_turn(a) == TURN_BUSY && a->node->end_s != b->node->end_s)
		return a->node->end_s < b->node->end_s ? -1 : 1;
	return strverscmp(b->pod->object.name, a->pod->object.name);
}

/* A pod that is not ready is replaced at no cost. So a rollout stops at an image that does not
 * start, and goes on when that is put right. */
static void roll(struct plan *plan, const struct workload *workload)
{
	int64_t room =
		options_max_unavailable(workload->group, workload->desired) - workload->desired;
	AUTO_FREE struct decision **queue = NULL;
	size_t count = 0;

	for (struct decision *each = plan->items; each < plan->items + plan->count; each++) {
		if (each->workload != workload)
			continue;
		room += plan_is_available(each);
		if (may_be_replaced(each))
			*ARRAY_PUSH(queue, count) = each;
	}
	if (count > 1)
		qsort((void *)queue, count, sizeof(*queue), compare_turns);
	for (size_t i = 0; i < count; i++)
		if (!queue[i]->pod->is_ready || room-- > 0)
			queue[i]->fate = FATE_REPLACED;
}

static int compare_names(const void *left, const void *right)
{
	const struct decision *a = left, *b = right;

	return strverscmp(a->pod->object.name, b->pod->object.name);
}

void plan_make(struct plan *plan, const struct world *world)
{
	const struct objects *sets[] = {&world->stateful_sets, &world->daemon_sets};

	FOR_EACH(struct object, pod, &world->pods)
		*ARRAY_PUSH(plan->items, plan->count) = decide((struct pod *)pod, world);
	if (plan->count == 0)
		return;
	qsort(plan->items, plan->count, sizeof(*plan->items), compare_names);
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		FOR_EACH(const struct object, workload, sets[i])
			if (((const struct workload *)workload)->is_ours)
				roll(plan, (const struct workload *)workload);
}

void plan_free(struct plan *plan)
{
	free(plan->items);
	*plan = (struct plan){0};
}

const char *plan_drain_reason(const struct decision *decision)
{
	if (decision->fate == FATE_SURPLUS)
		return decision->workload != NULL ? "scale-down" : "removed group";
	if (decision->fate == FATE_REPLACED)
		return &REASON_OUTDATED[strlen(REASON_SYNCER)];
	return decision->fate == FATE_HOST_CLOSED ? decision->host->closed : NULL;
}

/* A terminating pod's order has no reason: its drain stays, as the pod may not have its SIGTERM
 * yet. With the uid in it, the answer to an earlier pod's order confirms nothing about this one. */
void plan_write_orders(const struct plan *plan, struct buffer *record)
{
	for (const struct decision *each = plan->items; each < plan->items + plan->count; each++) {
		const char *why = plan_drain_reason(each);
		AUTO_FREE char *reason =
			why != NULL ? string_format(REASON_SYNCER "%s", why) : NULL;

		if (each->fate == FATE_STAYS || each->pod->node == NULL)
			continue;
		record_put(record, SYNCER_NODE, each->pod->node);
		record_put(record, "reason", reason);
		record_put(record, "pod", each->pod->object.uid);
	}
}

bool plan_may_evict(const struct decision *decision)
{
	bool is_due = decision->fate == FATE_SURPLUS ||
		      (decision->fate == FATE_REPLACED && decision->workload->is_settled);

	if (decision->node == NULL || decision->pod->host == NULL)
		return is_due && decision->fate == FATE_REPLACED;
	return is_due && decision->node->drained != NULL && decision->node->job_count == 0;
}
