/* What a change takes away or reshapes, and which jobs that would harm. */
#include "hook/check/impact.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "hook/check/adhoc_partition.h"
#include "hook/slurm/conf/gres.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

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

static void find_nodes(struct stakes *stakes, const struct review *review)
{
	bool gres_conf_differs = !conf_same_text(&review->now.gres, &review->next.gres);

	for (size_t i = 0; i < review->now.nodes.count; i++) {
		const struct slurm_node *before = &review->now.nodes.items[i];
		const struct slurm_node *after = nodes_find(&review->next.nodes, before->name);

		if (after == NULL)
			list_add(&stakes->gone, before->name);
		else if (difference(review, before, after, gres_conf_differs) != NULL)
			list_add(&stakes->reshaped, before->name);
	}
}

void stakes_find(struct stakes *stakes, const struct review *review)
{
	const char *kinds = conf_get(&review->now.conf, "GresTypes");

	for (size_t i = 0; i < review->now.conf.count; i++) {
		const char *name = conf_line_name(&review->now.conf.lines[i], "PartitionName");

		if (name != NULL && strcasecmp(name, "DEFAULT") != 0 &&
		    !conf_has_partition(&review->next.conf, name))
			list_add_once(&stakes->partitions, name);
	}
	find_nodes(stakes, review);
	list_split(&stakes->gres, kinds != NULL ? kinds : "", ",");
	for (size_t i = stakes->gres.count; i-- > 0;)
		if (conf_has_option(&review->next.conf, "GresTypes", stakes->gres.items[i]))
			list_remove(&stakes->gres, i);
	for (size_t i = 0; i < review->guarded.count; i++)
		stakes->everything |= !changes_need_force(review->guarded.items[i]);
}

bool stakes_any(const struct stakes *stakes)
{
	return stakes->everything || stakes->partitions.count + stakes->gone.count +
						     stakes->reshaped.count + stakes->gres.count >
					     0;
}

static bool has_word(const char *text, const char *separators, const char *word)
{
	AUTO_LIST struct list words = {0};

	list_split(&words, text, separators);
	return list_has(&words, word);
}

bool job_is_in_partition(const struct job *job, const char *partition)
{
	return has_word(job->partitions, ",", partition);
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

static void weigh_partition(const char *partition, const struct jobs *jobs, struct buffer *holds)
{
	AUTO_FREE char *what = string_format("the partition %s would be removed", partition);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (job_is_in_partition(&jobs->items[i], partition))
			list_add(&ids, jobs->items[i].id);
	hold_for(NULL, what, &ids, holds);
}

static void weigh_gres(const char *kind, const struct jobs *jobs, struct buffer *holds)
{
	AUTO_FREE char *what = string_format("the GRES %s would be removed", kind);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (has_word(jobs->items[i].gres, ",:/=", kind))
			list_add(&ids, jobs->items[i].id);
	hold_for(NULL, what, &ids, holds);
}

/* A pending job is lost only with a node that it asked for by name. */
static void weigh_nodes(const struct list *nodes, bool removed, const struct review *review,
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

static void weigh_guarded(const struct review *review, const struct jobs *jobs,
			  struct buffer *holds)
{
	AUTO_FREE char *keys = list_join(&review->guarded, " and ");
	AUTO_FREE char *what = string_format("a new %s would cut the cluster apart", keys);
	AUTO_LIST struct list ids = {0};

	for (size_t i = 0; i < jobs->count; i++)
		list_add(&ids, jobs->items[i].id);
	hold_for(conf_find(&review->next.conf, review->guarded.items[0]), what, &ids, holds);
}

void stakes_weigh(const struct stakes *stakes, const struct review *review, const struct jobs *jobs,
		  struct buffer *holds)
{
	if (stakes->everything)
		weigh_guarded(review, jobs, holds);
	for (size_t i = 0; i < stakes->partitions.count; i++)
		weigh_partition(stakes->partitions.items[i], jobs, holds);
	for (size_t i = 0; i < stakes->gres.count; i++)
		weigh_gres(stakes->gres.items[i], jobs, holds);
	weigh_nodes(&stakes->gone, true, review, jobs, holds);
	weigh_nodes(&stakes->reshaped, false, review, jobs, holds);
}

void stakes_free(struct stakes *stakes)
{
	list_free(&stakes->partitions);
	list_free(&stakes->gone);
	list_free(&stakes->reshaped);
	list_free(&stakes->gres);
}
