/* Nodes to which a change gives more CPUs, memory or GRES than they have. Slurm would drain them
 * when they register. */
#include <stdlib.h>
#include <string.h>

#include "hook/check/slurmd_sample.h"
#include "hook/slurm/client/daemon_info.h"

enum { MOST_FINDINGS = 10 };

/* What the node's slurmd will report of one GRES, or -1 if it will repeat slurm.conf's count. */
static int64_t gres_to_report(const struct config *config, const struct slurm_node *node,
			      const struct slurm_node *former, const char *name)
{
	bool detected;
	AUTO_GRES_LIST struct gres_list listed = gres_of_node(&config->gres, node->name, &detected);
	int64_t count = gres_count(&listed, name);

	if (detected && count == 0)
		return gres_count(&former->shape->gres, name) > 0
			       ? gres_count(&former->shape->gres, name)
			       : -1;
	return count == 0 && strcmp(name, "gpu") != 0 ? -1 : count;
}

static bool check_gres(struct review *review, const struct slurm_node *node,
		       const struct slurm_node *former)
{
	AUTO_LIST struct list names = {0};

	gres_names(&node->shape->gres, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		int64_t wanted = gres_count(&node->shape->gres, name);
		int64_t has = gres_to_report(&review->next, node, former, name);

		if (has < 0 || wanted <= has ||
		    (wanted == gres_count(&former->shape->gres, name) &&
		     has == gres_to_report(&review->now, former, former, name)))
			continue;
		conf_say(node->shape->line, &review->hook->holds,
			 "%s would have %jd of the GRES %s, but gres.conf gives it %jd, so it "
			 "would drain",
			 node->name, (intmax_t)wanted, name, (intmax_t)has);
		return false;
	}
	return true;
}

static void compare_amount(struct review *review, const struct slurmd_answer *answer,
			   const char *label, const char *key, int64_t wanted, double share)
{
	AUTO_FREE char *amount = daemon_info_get(&answer->listing, label);
	int64_t has = amount != NULL ? strtoll(amount, NULL, 10) : INT64_MAX;

	if ((double)has < (double)wanted * share)
		conf_say(nodes_find(&review->next.nodes, answer->name)->shape->line,
			 &review->hook->holds,
			 "%s would have %s=%jd, but it has only %jd, so it would drain",
			 answer->name, key, (intmax_t)wanted, (intmax_t)has);
}

/* A node that does not answer is not registered, and has nothing to lose. */
static void ask_nodes(struct review *review, const struct list *names)
{
	AUTO_SLURMD_SAMPLE struct slurmd_sample sample =
		slurmd_sample_ask(review, &review->now, names);
	AUTO_FREE char *percent =
		conf_get_option(&review->next.conf, "SlurmctldParameters", "node_reg_mem_percent");

	for (size_t i = 0; i < sample.count; i++) {
		const struct slurmd_answer *answer = &sample.items[i];
		const struct shape *shape = nodes_find(&review->next.nodes, answer->name)->shape;

		compare_amount(review, answer, "Actual real memory", "RealMemory", shape->memory,
			       percent != NULL ? strtod(percent, NULL) / 100 : 1);
		compare_amount(review, answer, "Actual CPUs", "CPUs",
			       shape->sockets * shape->cores * shape->threads, 1);
		compare_amount(review, answer, "Actual temp disk space", "TmpDisk", shape->tmp_disk,
			       1);
	}
}

static bool is_raised(const struct shape *before, const struct shape *after)
{
	return after->memory > before->memory || after->tmp_disk > before->tmp_disk ||
	       after->sockets * after->cores * after->threads >
		       before->sockets * before->cores * before->threads;
}

void capacity_check(struct review *review)
{
	bool gres_conf_differs = !conf_same_text(&review->now.gres, &review->next.gres);
	AUTO_LIST struct list raised = {0};
	size_t findings = 0;

	for (size_t i = 0; i < review->next.nodes.count && findings < MOST_FINDINGS; i++) {
		const struct slurm_node *node = &review->next.nodes.items[i];
		const struct slurm_node *former = nodes_find(&review->now.nodes, node->name);

		if (former == NULL || former->shape->dormant)
			continue;
		if (gres_conf_differs || !gres_equal(&former->shape->gres, &node->shape->gres))
			findings += !check_gres(review, node, former);
		if (is_raised(former->shape, node->shape))
			list_add(&raised, node->name);
	}
	if (!conf_has_option(&review->next.conf, "SlurmdParameters", "config_overrides"))
		ask_nodes(review, &raised);
}
