/* Carrying out the syncer's orders to drain nodes, and reporting each node's jobs to it. */
#include "hook/link/syncer_orders.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/drain_reason.h"
#include "hook/common/requeue.h"
#include "hook/common/syncer_key.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/dict.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/protocol/syncer.h"

/* Every state in which a job has processes on its nodes, or is about to. */
#define STATES_ON_A_NODE "R,S,CG,CF,ST,SI,SO,RS"

enum { JOBS_NAMED = 5 };

struct order {
	char *node;
	char *reason; /* NULL if the node is to stay as it is */
	int64_t since_ms;
};

struct orders {
	struct order **items;
	size_t count;
	struct dict by_node;
};

struct drains {
	struct list reasons;
	struct dict by_reason; /* each a list of names */
};

struct node_jobs {
	struct list names;
	int64_t count, last_end_s;
};

/* Their times are not stored: a restart only makes the jobs wait longer to be requeued. */
static struct orders standing;

static void take_orders(const struct buffer *request)
{
	AUTO_BUFFER struct buffer section = {0};
	struct orders former = standing;

	standing = (struct orders){0};
	for (size_t offset = 0; record_next_section(request, SYNCER_NODE, &offset, &section);) {
		const char *node = record_get(&section, SYNCER_NODE);
		const char *reason = record_get(&section, "reason");
		const struct order *known = dict_get(&former.by_node, node);
		struct order *order;

		if (reason != NULL && !text_starts(reason, REASON_SYNCER))
			continue;
		order = *ARRAY_PUSH(standing.items, standing.count) = memory_zeroed(sizeof(*order));
		*order = (struct order){string_copy(node), string_copy(reason),
					known != NULL ? known->since_ms : clock_now_ms()};
		dict_put(&standing.by_node, node, order);
	}
	FOR_EACH(struct order, order, &former) {
		free(order->node);
		free(order->reason);
		free(order);
	}
	free(former.items);
	dict_free(&former.by_node);
}

/* Someone else's reason is kept. One of the node's own is replaced, since the node could end that
 * drain at any moment. A config change needs its reason to find its nodes again. */
static bool needs_drain(const struct node_info *node, const struct order *order)
{
	if (order->reason == NULL)
		return false;
	if (drain_reason_is_syncers(node))
		return !node_info_is(node, NODE_DRAIN) || !drain_reason_is(node, order->reason);
	/* Without accounting, a node that is back in service keeps its last reason. */
	return !node_info_is(node, NODE_OUT_OF_SERVICE) ||
	       (!drain_reason_is_foreign(node) && !drain_reason_is(node, REASON_CORDON));
}

/* One command drains all the nodes that have the same reason. */
static void drain(struct drains *drains, struct buffer *error)
{
	FOR_EACH(const char, reason, &drains->reasons) {
		struct list *names = dict_get(&drains->by_reason, reason);

		if (node_info_set_states(LIVE_CONF, names, "DRAIN", reason, error) == 0)
			FOR_EACH(const char, name, names)
				fprintf(stderr, "%s drains: %s\n", name,
					reason + strlen(REASON_SYNCER));
		list_free(names);
		free(names);
	}
	list_free(&drains->reasons);
	dict_free(&drains->by_reason);
}

static void add_drain(struct drains *drains, const struct order *order)
{
	struct list *names = dict_get(&drains->by_reason, order->reason);

	if (names == NULL) {
		names = memory_zeroed(sizeof(*names));
		dict_put(&drains->by_reason, order->reason, names);
		list_add(&drains->reasons, order->reason);
	}
	list_add(names, order->node);
}

/* Returns whether a node may have changed. */
static bool change_states(const struct node_infos *nodes, struct buffer *error)
{
	struct drains drains = {0};
	bool changed = false;

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_info *node = &nodes->items[i];
		const struct order *order = dict_get(&standing.by_node, node->name);

		if (order == NULL)
			changed |= drain_reason_lift_syncers(node);
		else if (needs_drain(node, order))
			add_drain(&drains, order);
	}
	changed |= drains.reasons.count > 0;
	drain(&drains, error);
	return changed;
}

static void requeue_due_jobs(const struct jobs *jobs)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	node_settings_read(&settings, SYNCER_DIRECTORY);
	for (size_t i = 0; settings.requeue.enabled && i < jobs->count; i++) {
		AUTO_LIST struct list names = {0};
		int64_t since_ms = NEVER;

		hostlist_expand(jobs->items[i].nodes, &names);
		FOR_EACH(const char, name, &names) {
			const struct order *order = dict_get(&standing.by_node, name);

			if (order != NULL && order->reason != NULL)
				since_ms = MIN(since_ms, order->since_ms);
		}
		if (since_ms != NEVER)
			requeue_if_due(&jobs->items[i], &settings, clock_now_ms() - since_ms);
	}
}

static void count_job(const struct job *job, const struct dict *by_node)
{
	AUTO_LIST struct list names = {0};

	hostlist_expand(job->nodes, &names);
	FOR_EACH(const char, name, &names) {
		struct node_jobs *own = dict_get(by_node, name);

		if (own == NULL)
			continue;
		if (own->count++ < JOBS_NAMED)
			list_adopt(&own->names, string_format("%s (%s)", job->id, job->user));
		own->last_end_s = MAX(own->last_end_s, job->end_s);
	}
}

static void describe(const struct node_infos *nodes, const struct jobs *jobs, struct buffer *report)
{
	AUTO_FREE struct node_jobs *all = memory_zeroed((nodes->count + 1) * sizeof(*all));
	AUTO_DICT struct dict by_node = {0};

	for (size_t i = 0; i < nodes->count; i++)
		dict_put(&by_node, nodes->items[i].name, &all[i]);
	for (size_t i = 0; i < jobs->count; i++)
		count_job(&jobs->items[i], &by_node);
	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_info *node = &nodes->items[i];
		AUTO_FREE char *reason = drain_reason_given(node);

		record_put(report, SYNCER_NODE, node->name);
		record_put(report, "drained", drain_reason_is_foreign(node) ? reason : NULL);
		if (all[i].count > 0 || node_info_is(node, NODE_HAS_JOBS)) {
			record_put_number(report, "jobs", MAX(all[i].count, 1));
			record_put_number(report, "end", all[i].last_end_s);
			record_put_list(report, "job", &all[i].names);
		}
		list_free(&all[i].names);
	}
}

/* The jobs are read after the nodes. So a node that is reported as drained and empty has had no
 * chance to get a job in between. */
int syncer_orders_carry_out(const struct buffer *request, struct buffer *report,
			    struct buffer *error)
{
	bool has_orders = record_get(request, "orders") != NULL;
	AUTO_NODE_INFOS struct node_infos nodes = {0};
	AUTO_JOBS struct jobs jobs = {0};

	if (has_orders)
		take_orders(request);
	if (node_info_query(&nodes, LIVE_CONF, NULL, error) != SLURM_ANSWERED)
		return -1;
	if (has_orders && change_states(&nodes, error)) {
		node_info_free(&nodes);
		if (node_info_query(&nodes, LIVE_CONF, NULL, error) != SLURM_ANSWERED)
			return -1;
	}
	if (jobs_query(&jobs, LIVE_CONF, &(struct job_filter){.states = STATES_ON_A_NODE}, error) !=
	    SLURM_ANSWERED)
		return -1;
	if (has_orders)
		requeue_due_jobs(&jobs);
	describe(&nodes, &jobs, report);
	return 0;
}
