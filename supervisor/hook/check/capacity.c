/* Nodes to which a change gives more CPUs, memory or GRES than they have. Slurm would drain them
 * when they register. */
#include <stdlib.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/common/identity.h"
#include "hook/slurm/client/daemon_info.h"

enum { SAMPLE_SIZE = 32, MOST_FINDINGS = 10 };

struct question {
	const struct slurm_node *node;
	struct slurm_query query;
	struct buffer listing;
};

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

static void start_question(const struct review *review, struct question *question)
{
	const struct slurm_node *former = nodes_find(&review->now.nodes, question->node->name);
	const char *port =
		former->port != NULL ? former->port : conf_get(&review->now.conf, "SlurmdPort");
	const struct endpoint slurmd = endpoint_make(former->address, port, "6818");

	daemon_info_start_slurmd(&question->query, &review->now.conf, &slurmd, identity_host());
}

static void compare_amount(struct review *review, const struct question *question,
			   const char *label, const char *key, int64_t wanted, double share)
{
	AUTO_FREE char *answer = daemon_info_get(&question->listing, label);
	int64_t has = answer != NULL ? strtoll(answer, NULL, 10) : INT64_MAX;

	if ((double)has < (double)wanted * share)
		conf_say(question->node->shape->line, &review->hook->holds,
			 "%s would have %s=%jd, but it has only %jd, so it would drain",
			 question->node->name, key, (intmax_t)wanted, (intmax_t)has);
}

/* A node that does not answer is not registered, and has nothing to lose. */
static void ask_nodes(struct review *review, struct question *questions, size_t count)
{
	AUTO_FREE char *percent =
		conf_get_option(&review->next.conf, "SlurmctldParameters", "node_reg_mem_percent");

	for (size_t i = 0; i < count; i++)
		start_question(review, &questions[i]);
	for (size_t i = 0; i < count; i++) {
		const struct shape *shape = questions[i].node->shape;

		slurm_query_finish(&questions[i].query, &questions[i].listing, NULL);
		compare_amount(review, &questions[i], "Actual real memory", "RealMemory",
			       shape->memory, percent != NULL ? strtod(percent, NULL) / 100 : 1);
		compare_amount(review, &questions[i], "Actual CPUs", "CPUs",
			       shape->sockets * shape->cores * shape->threads, 1);
		compare_amount(review, &questions[i], "Actual temp disk space", "TmpDisk",
			       shape->tmp_disk, 1);
		buffer_free(&questions[i].listing);
	}
}

static bool is_raised(const struct shape *before, const struct shape *after)
{
	return after->memory > before->memory || after->tmp_disk > before->tmp_disk ||
	       after->sockets * after->cores * after->threads >
		       before->sockets * before->cores * before->threads;
}

/* Each question takes a process, so among many nodes only an evenly spread sample is asked. */
static void ask_sample(struct review *review, const struct list *raised)
{
	struct question questions[SAMPLE_SIZE];
	size_t count = MIN(raised->count, SAMPLE_SIZE);

	for (size_t i = 0; i < count; i++)
		questions[i] = (struct question){
			.node = nodes_find(&review->next.nodes,
					   raised->items[i * raised->count / count])};
	ask_nodes(review, questions, count);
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
		ask_sample(review, &raised);
}
