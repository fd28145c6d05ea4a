/* Partitions made with scontrol. */
#include "hook/check/adhoc_partition.h"

#include <string.h>

#include "hook/slurm/client/ask.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

#define MARK " # made with scontrol; slurm-init keeps it while it has jobs"

void carry_separate(struct conf *conf, struct conf *carried)
{
	for (size_t i = 0; i < conf->count; i++) {
		if (conf->lines[i].count == 0 || !text_ends(conf->lines[i].text, MARK))
			continue;
		conf_append(carried, SLURM_CONF, conf->lines[i].number, conf->lines[i].text);
		conf_disable(&conf->lines[i]);
	}
}

static void add_nodes(const char *shown, const struct list *gone, struct buffer *line)
{
	AUTO_FREE char *members = ask_field(shown, "Nodes");
	AUTO_LIST struct list names = {0};
	AUTO_FREE char *kept = NULL;

	if (strcmp(members, "(null)") != 0)
		hostlist_expand(members, &names);
	for (size_t i = names.count; i-- > 0;)
		if (list_sorted_has(gone, names.items[i]))
			list_remove(&names, i);
	kept = list_join(&names, ",");
	buffer_printf(line, " Nodes=\"%s\"", gone->count > 0 || names.count == 0 ? kept : members);
}

void carry_partition(struct review *review, const char *shown, const struct list *gone)
{
	AUTO_LIST struct list keys = {0};
	AUTO_BUFFER struct buffer line = {0};

	list_split(
		&keys,
		"PartitionName AllowGroups AllowAccounts DenyAccounts AllowQos DenyQos AllocNodes "
		"Alternate Default QoS DefaultTime DisableRootJobs ExclusiveUser GraceTime Hidden "
		"MaxNodes MaxTime MinNodes LLN MaxCPUsPerNode PriorityJobFactor PriorityTier "
		"RootOnly ReqResv OverSubscribe OverTimeLimit State DefMemPerCPU DefMemPerNode "
		"MaxMemPerCPU MaxMemPerNode TRESBillingWeights",
		" ");
	for (size_t i = 0; i < keys.count; i++) {
		AUTO_FREE char *value = ask_field(shown, keys.items[i]);
		bool unset =
			*value == '\0' || text_equal(value, "N/A") || text_equal(value, "NONE") ||
			(strstr(keys.items[i], "MemPer") != NULL && text_equal(value, "UNLIMITED"));

		if (i == 0 || !unset)
			buffer_printf(&line, "%s%s=%s", i > 0 ? " " : "", keys.items[i], value);
	}
	add_nodes(shown, gone, &line);
	buffer_add(&line, MARK);
	conf_append(&review->next.conf, SLURM_CONF, 0, line.data);
	render_slurm_conf(review);
}

void carry_again(struct review *review)
{
	for (size_t i = 0; i < review->carried.count; i++) {
		const struct conf_line *line = &review->carried.lines[i];

		if (!conf_has_partition(&review->next.conf, conf_line_name(line, "PartitionName")))
			conf_append(&review->next.conf, SLURM_CONF, 0, line->text);
	}
	if (review->carried.count > 0)
		render_slurm_conf(review);
}
