/* What the controller says about Slurm's nodes. */
#include "syncer/report.h"

#include <stdlib.h>

#include "lib/base/record.h"
#include "lib/protocol/syncer.h"

static void clear(struct report *report)
{
	FOR_EACH(struct slurm_node, node, report) {
		free(node->drained);
		list_free(&node->jobs);
		free(node);
	}
	free(report->items);
	dict_free(&report->by_name);
	*report = (struct report){0};
}

void report_read(struct report *report, const struct buffer *record)
{
	AUTO_BUFFER struct buffer section = {0};

	clear(report);
	for (size_t offset = 0; record_next_section(record, SYNCER_NODE, &offset, &section);) {
		struct slurm_node *node = memory_zeroed(sizeof(*node));

		node->drained = string_copy(record_get(&section, "drained"));
		node->job_count = record_get_number(&section, "jobs");
		node->end_s = record_get_number(&section, "end");
		record_get_list(&section, "job", &node->jobs);
		*ARRAY_PUSH(report->items, report->count) = node;
		dict_put(&report->by_name, record_get(&section, SYNCER_NODE), node);
	}
}
