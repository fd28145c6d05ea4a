/* What a change removes or alters, and which jobs that would harm. */
#include "hook/check/impact.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "hook/check/affected_jobs.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

static bool gres_conf_recounts(const struct review *review, const char *node)
{
	bool ignored;
	AUTO_GRES_LIST struct gres_list before = gres_of_node(&review->now.gres, node, &ignored);
	AUTO_GRES_LIST struct gres_list after = gres_of_node(&review->next.gres, node, &ignored);

	return !gres_same_supply(&nodes_find(&review->now.nodes, node)->shape->gres, &before,
				 &after);
}

static const char *difference(const struct review *review, const struct slurm_node *before,
			      const struct slurm_node *after, bool gres_conf_differs)
{
	const char *what = node_difference(before, after);

	return what == NULL && gres_conf_differs && gres_conf_recounts(review, before->name)
		       ? "GRES"
		       : what;
}

static void find_nodes(struct impact *impact, const struct review *review)
{
	bool gres_conf_differs = !conf_same_text(&review->now.gres, &review->next.gres);

	for (size_t i = 0; i < review->now.nodes.count; i++) {
		const struct slurm_node *before = &review->now.nodes.items[i];
		const struct slurm_node *after = nodes_find(&review->next.nodes, before->name);

		if (after == NULL)
			list_add(&impact->gone, before->name);
		else if (difference(review, before, after, gres_conf_differs) != NULL)
			list_add(&impact->reshaped, before->name);
	}
}

void impact_find(struct impact *impact, const struct review *review)
{
	const char *kinds = conf_get(&review->now.conf, "GresTypes");

	for (size_t i = 0; i < review->now.conf.count; i++) {
		const char *name = conf_line_name(&review->now.conf.lines[i], "PartitionName");

		if (name != NULL && strcasecmp(name, "DEFAULT") != 0 &&
		    !conf_has_partition(&review->next.conf, name))
			list_add_once(&impact->partitions, name);
	}
	find_nodes(impact, review);
	list_split(&impact->gres, kinds != NULL ? kinds : "", ",");
	for (size_t i = impact->gres.count; i-- > 0;)
		if (conf_has_option(&review->next.conf, "GresTypes", impact->gres.items[i]))
			list_remove(&impact->gres, i);
	for (size_t i = 0; i < review->guarded.count; i++)
		impact->everything |= !changes_need_force(review->guarded.items[i]);
}

bool impact_any(const struct impact *impact)
{
	return impact->everything || impact->partitions.count + impact->gone.count +
						     impact->reshaped.count + impact->gres.count >
					     0;
}

static bool has_word(const char *text, const char *separators, const char *word)
{
	AUTO_LIST struct list words = {0};

	list_split(&words, text, separators);
	return list_has(&words, word);
}

static void hold_for_partition(const char *partition, const struct jobs *jobs,
			       const struct review *review)
{
	AUTO_FREE char *what = string_format("the partition %s would be removed", partition);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs_is_in_partition(&jobs->items[i], partition))
			affected_jobs_add(&ids, &jobs->items[i]);
	affected_jobs_hold(review, NULL, &ids, "would be killed", what);
}

/* A rehearsal shows the harm to pending jobs. Running ones lose theirs when a node registers. */
static void hold_for_gres(const char *kind, const struct jobs *jobs, const struct review *review)
{
	AUTO_FREE char *what = string_format("the GRES %s would be removed", kind);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if ((!review->rehearsed || !jobs->items[i].pending) &&
		    (has_word(jobs->items[i].gres, ",:/=", kind) ||
		     has_word(jobs->items[i].gres_per_job, ",:/=", kind) ||
		     has_word(jobs->items[i].gres_per_task, ",:/=", kind)))
			affected_jobs_add(&ids, &jobs->items[i]);
	affected_jobs_hold(review, NULL, &ids, "would lose a GRES", what);
}

/* A pending job is lost only with a node that it asked for by name. */
static void hold_for_nodes(const struct list *nodes, bool removed, const struct review *review,
			   const struct jobs *jobs)
{
	AUTO_LIST struct list ids = {0};
	AUTO_LIST struct list busy = {0};
	AUTO_FREE char *names = NULL;
	AUTO_FREE char *what = NULL;
	const struct slurm_node *after;

	for (size_t i = 0; nodes->count > 0 && i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];
		AUTO_LIST struct list used = {0};
		size_t before = busy.count;

		hostlist_expand(!job->pending ? job->nodes : removed ? job->required : "", &used);
		for (size_t j = 0; j < used.count; j++)
			if (list_sorted_has(nodes, used.items[j]))
				list_add(&busy, used.items[j]);
		if (busy.count > before)
			affected_jobs_add(&ids, job);
	}
	if (ids.count == 0)
		return;
	list_sort_unique(&busy);
	names = list_summary(&busy);
	after = nodes_find(&review->next.nodes, busy.items[0]);
	what = removed ? string_format("the node %s would be removed", names)
		       : string_format("the node %s would have its %s changed", names,
				       difference(review,
						  nodes_find(&review->now.nodes, after->name),
						  after, true));
	affected_jobs_hold(review, removed ? NULL : after->shape->line, &ids,
			   removed ? "would be killed" : "could be killed", what);
}

static void hold_for_guarded(const struct review *review, const struct jobs *jobs)
{
	AUTO_FREE char *keys = list_join(&review->guarded, " and ");
	AUTO_FREE char *what =
		string_format("a new %s would disconnect parts of the cluster", keys);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		affected_jobs_add(&ids, &jobs->items[i]);
	affected_jobs_hold(review, conf_find(&review->next.conf, review->guarded.items[0]), &ids,
			   "could be lost", what);
}

bool impact_future_sets_aside(void)
{
	return strverscmp(daemon_info_release(), "25.05") < 0;
}

/* slurmctld acts on these changes only when the node registers or fails to, which a rehearsal does
 * not wait for. */
static bool shows_at_registration(const struct review *review, const char *name)
{
	const struct shape *before = nodes_find(&review->now.nodes, name)->shape;
	const struct shape *after = nodes_find(&review->next.nodes, name)->shape;
	const char *state = keys_attribute(&review->next.conf, after->line, "State");

	return !gres_equal(&before->gres, &after->gres) || gres_conf_recounts(review, name) ||
	       (!before->dormant && text_same_word(text_or(state, ""), "FUTURE") &&
		impact_future_sets_aside());
}

/* What stands in for the rehearsal where there is no sandbox. */
static void hold_for_removals(const struct impact *impact, const struct review *review,
			      const struct jobs *jobs)
{
	for (size_t i = 0; i < impact->partitions.count; i++)
		hold_for_partition(impact->partitions.items[i], jobs, review);
	hold_for_nodes(&impact->gone, true, review, jobs);
}

void impact_apply_rules(const struct impact *impact, struct review *review, const struct jobs *jobs)
{
	AUTO_LIST struct list reshaped = {0};

	if (impact->everything)
		hold_for_guarded(review, jobs);
	for (size_t i = 0; i < impact->gres.count; i++)
		hold_for_gres(impact->gres.items[i], jobs, review);
	if (!review->rehearsed)
		hold_for_removals(impact, review, jobs);
	for (size_t i = 0; i < impact->reshaped.count; i++)
		if (!review->rehearsed || shows_at_registration(review, impact->reshaped.items[i]))
			list_add(&reshaped, impact->reshaped.items[i]);
	hold_for_nodes(&reshaped, false, review, jobs);
	/* The rehearsal has run Slurm's timers once, so it may have named these jobs already. */
	if (review->hook->holds.length == 0 && changes_class(review, KEY_DELAYED)) {
		delayed_check(review, jobs);
		usage_check(review, jobs);
	}
}

void impact_free(struct impact *impact)
{
	list_free(&impact->partitions);
	list_free(&impact->gone);
	list_free(&impact->reshaped);
	list_free(&impact->gres);
}
