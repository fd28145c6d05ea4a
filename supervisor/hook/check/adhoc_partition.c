/* Partitions made with scontrol. */
#include "hook/check/adhoc_partition.h"

#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

#define MARKER " # made with scontrol; slurm-init keeps it while it has jobs"

void adhoc_partition_separate(struct conf *conf, struct conf *adhoc)
{
	for (size_t i = 0; i < conf->count; i++) {
		if (conf->lines[i].count == 0 || !text_ends(conf->lines[i].text, MARKER))
			continue;
		conf_append(adhoc, SLURM_CONF, conf->lines[i].number, conf->lines[i].text);
		conf_disable(&conf->lines[i]);
	}
}

enum slurm_result adhoc_partition_keep(struct review *review,
				       const struct partition_info *partition,
				       const char *conf_path, const struct list *gone,
				       struct buffer *error)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_LIST struct list names = {0};
	AUTO_FREE char *kept = NULL;
	enum slurm_result result =
		partition_info_define(partition, &review->now.conf, conf_path, &line, error);

	if (result != SLURM_ANSWERED)
		return result;
	hostlist_expand(partition->nodes, &names);
	for (size_t i = names.count; i-- > 0;)
		if (list_sorted_has(gone, names.items[i]))
			list_remove(&names, i);
	kept = hostlist_compress(&names);
	buffer_printf(&line, "Nodes=\"%s\"" MARKER, kept);
	conf_append(&review->next.conf, SLURM_CONF, 0, line.data);
	render_again(review);
	return result;
}

void adhoc_partition_keep_previous(struct review *review)
{
	for (size_t i = 0; i < review->adhoc.count; i++) {
		const struct conf_line *line = &review->adhoc.lines[i];

		if (!conf_has_partition(&review->next.conf, conf_line_name(line, "PartitionName")))
			conf_append(&review->next.conf, SLURM_CONF, 0, line->text);
	}
	if (review->adhoc.count > 0)
		render_again(review);
}
