/* What a change removes or alters, and which jobs that would harm. */
#include "hook/check/impact.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "hook/slurm/conf/hostlist.h"

static bool gres_conf_recounts(const struct review *review, const char *node)
{
	bool ignored;
	AUTO_GRES_LIST struct gres_list before = gres_of_node(&review->now.gres, node, &ignored);
	AUTO_GRES_LIST struct gres_list after = gres_of_node(&review->next.gres, node, &ignored);

	return gres_is_cut(&before, &after) || gres_is_cut(&after, &before);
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

static void hold_for(const struct conf_line *line, const char *what, const struct list *ids,
		     struct buffer *holds)
{
	AUTO_FREE char *summary = list_summary(ids);

	if (ids->count > 0)
		conf_say(line, holds,
			 "%s while it has jobs: %s; let them end, or cancel or move them", what,
			 summary);
}

static void hold_for_partition(const char *partition, const struct jobs *jobs, struct buffer *holds)
{
	AUTO_FREE char *what = string_format("the partition %s would be removed", partition);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs_is_in_partition(&jobs->items[i], partition))
			list_add(&ids, jobs->items[i].id);
	hold_for(NULL, what, &ids, holds);
}

static void hold_for_gres(const char *kind, const struct jobs *jobs, struct buffer *holds)
{
	AUTO_FREE char *what = string_format("the GRES %s would be removed", kind);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (has_word(jobs->items[i].gres, ",:/=", kind))
			list_add(&ids, jobs->items[i].id);
	hold_for(NULL, what, &ids, holds);
}

/* A pending job is lost only with a node that it asked for by name. */
static void hold_for_nodes(const struct list *nodes, bool removed, const struct review *review,
			   const struct jobs *jobs, struct buffer *holds)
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
			list_add(&ids, job->id);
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
	hold_for(removed ? NULL : after->shape->line, what, &ids, holds);
}

static void hold_for_guarded(const struct review *review, const struct jobs *jobs,
			     struct buffer *holds)
{
	AUTO_FREE char *keys = list_join(&review->guarded, " and ");
	AUTO_FREE char *what =
		string_format("a new %s would disconnect parts of the cluster", keys);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		list_add(&ids, jobs->items[i].id);
	hold_for(conf_find(&review->next.conf, review->guarded.items[0]), what, &ids, holds);
}

void impact_hold_affected_jobs(const struct impact *impact, const struct review *review,
			       const struct jobs *jobs, struct buffer *holds)
{
	if (impact->everything)
		hold_for_guarded(review, jobs, holds);
	for (size_t i = 0; i < impact->partitions.count; i++)
		hold_for_partition(impact->partitions.items[i], jobs, holds);
	for (size_t i = 0; i < impact->gres.count; i++)
		hold_for_gres(impact->gres.items[i], jobs, holds);
	hold_for_nodes(&impact->gone, true, review, jobs, holds);
	hold_for_nodes(&impact->reshaped, false, review, jobs, holds);
}

void impact_free(struct impact *impact)
{
	list_free(&impact->partitions);
	list_free(&impact->gone);
	list_free(&impact->reshaped);
	list_free(&impact->gres);
}
