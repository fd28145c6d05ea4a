/* What slurm.conf names but does not define: nodes in partitions, and what accounting holds. */
#include <string.h>

#include "hook/check/review.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/node_info.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { PARTITIONS_TOTAL_LIMIT = 1 << 22 };

struct known {
	struct list sets;
	struct list dynamic;
	bool asked, answered;
	size_t expanded; /* names in all the partitions so far */
};

static void ask_dynamic_nodes(const struct review *review, struct known *known)
{
	AUTO_FREE char *path =
		review->has_now ? path_join(review->now.directory, SLURM_CONF) : NULL;
	AUTO_NODE_INFOS struct node_infos infos = {0};

	known->asked = true;
	known->answered = path != NULL && !review->hook->offline &&
			  endpoint_probe_controller(&review->now.conf, NULL) == SLURM_ANSWERED &&
			  node_info_query(&infos, path, NULL, NULL) == SLURM_ANSWERED;
	node_info_list_dynamic(&infos, &known->dynamic);
}

/* Only the controller knows its dynamic nodes. Where it cannot be asked, its trial uses the
 * saved state. Other roles assume that an unknown name is a dynamic node. */
static bool may_be_dynamic(struct review *review, struct known *known, const char *name)
{
	AUTO_FREE char *line = string_format("NodeName=%s", name);

	if (conf_get(&review->next.conf, "MaxNodeCount") == NULL || review->hook->offline)
		return false;
	if (!hook_is_role(review->hook, "controller"))
		return true;
	if (!known->asked)
		ask_dynamic_nodes(review, known);
	if (!known->answered)
		return true;
	if (!list_sorted_has(&known->dynamic, name))
		return false;
	conf_append(&review->dynamic_nodes, SLURM_CONF, 0, line);
	list_add(&known->sets, name);
	return true;
}

static int check_members(struct review *review, struct known *known, const struct conf_line *line)
{
	const char *members = conf_line_get(line, "Nodes");
	struct buffer *rejections = &review->hook->rejections;
	AUTO_LIST struct list names = {0};
	AUTO_LIST struct list unknown = {0};
	AUTO_FREE char *summary = NULL;

	if (members == NULL || strcasecmp(members, "ALL") == 0)
		return 0;
	if (!hostlist_expand(members, &names))
		return conf_say(line, rejections, "Nodes=%s is not a valid list of hosts", members);
	known->expanded += names.count;
	if (known->expanded > PARTITIONS_TOTAL_LIMIT)
		return conf_say(line, rejections,
				"the partitions' lists add up to more than %d names",
				PARTITIONS_TOTAL_LIMIT);
	for (size_t i = 0; i < names.count; i++)
		if (nodes_find(&review->next.nodes, names.items[i]) == NULL &&
		    !list_has(&known->sets, names.items[i]) &&
		    !may_be_dynamic(review, known, names.items[i]))
			list_add(&unknown, names.items[i]);
	if (unknown.count == 0)
		return 0;
	summary = list_summary(&unknown);
	conf_say(line, rejections,
		 "the partition %s names %s, which no NodeName or NodeSet line defines",
		 conf_line_name(line, "PartitionName"), summary);
	if (conf_get(&review->next.conf, "MaxNodeCount") != NULL)
		buffer_add(rejections,
			   "; a dynamic node can be named only once it has joined, but a "
			   "NodeSet with its Feature at any time");
	return -1;
}

int references_check_nodes(struct review *review)
{
	const struct conf *conf = &review->next.conf;
	struct known known = {0};
	int result = 0;

	conf_free(&review->dynamic_nodes);
	for (size_t i = 0; i < conf->count; i++)
		if (conf_line_name(&conf->lines[i], "NodeSet") != NULL)
			list_add(&known.sets, conf_line_name(&conf->lines[i], "NodeSet"));
	for (size_t i = 0; i < conf->count && known.expanded <= PARTITIONS_TOTAL_LIMIT; i++) {
		const char *name = conf_line_name(&conf->lines[i], "PartitionName");

		if (name != NULL && strcasecmp(name, "DEFAULT") != 0)
			result |= check_members(review, &known, &conf->lines[i]);
	}
	list_free(&known.sets);
	list_free(&known.dynamic);
	return result;
}

static bool names_qos(const struct conf *conf, const char *qos)
{
	for (size_t i = 0; i < conf->count; i++)
		if (text_equal(conf_line_get(&conf->lines[i], "QOS"), qos))
			return true;
	return false;
}

static bool has_name(const struct list *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcasecmp(names->items[i], name) == 0)
			return true;
	return false;
}

/* slurmctld dies of a partition's QOS that is not in the database, and the trial has no database.
 */
static void check_qos(struct review *review)
{
	AUTO_LIST struct list known = {0};

	for (size_t i = 0; i < review->next.conf.count; i++) {
		const struct conf_line *line = &review->next.conf.lines[i];
		const char *qos =
			conf_line_name(line, "PartitionName") ? conf_line_get(line, "QOS") : NULL;

		if (qos == NULL || *qos == '\0' || names_qos(&review->now.conf, qos))
			continue;
		if (known.count == 0 &&
		    !accounting_list_qos(&review->next.conf, review->path, &known)) {
			conf_say(line, &review->hook->holds,
				 "slurmdbd cannot be asked whether there is a QOS %s", qos);
			return;
		}
		if (!has_name(&known, qos))
			conf_say(line, &review->hook->holds,
				 "there is no QOS %s yet; make it with: sacctmgr add qos %s", qos,
				 qos);
	}
}

void references_check_accounting(struct review *review)
{
	const struct conf *now = &review->now.conf, *next = &review->next.conf;
	const struct endpoint before = accounting_endpoint(now), after = accounting_endpoint(next);
	AUTO_FREE char *address = endpoint_format(&after);

	if (!review->has_now || !accounting_is_on(next))
		return;
	/* The reconfigured slurmctld would wait for a new slurmdbd, and answer nobody meanwhile. */
	if ((!accounting_is_on(now) || !endpoint_equal(&before, &after)) &&
	    !accounting_listens(next))
		conf_say(conf_find(next, "AccountingStorageType"), &review->hook->holds,
			 "slurmdbd does not answer at %s, and slurmctld would hang waiting for it",
			 address);
	else
		check_qos(review);
}
