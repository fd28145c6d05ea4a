/* The jobs that the controller has on this node, and sending them back to the queue. */
#pragma once

#include "hook/common/node_settings.h"
#include "hook/slurm/client/ask.h"

struct work_item {
	const char *id;	    /* as scontrol takes it, such as 7_2 */
	const char *number; /* as slurmstepd has it */
	const char *partition, *qos, *batch_host;
	int64_t start_s; /* if SLURM_TIME_FORMAT is %s */
	bool ending;
};

/* Zero-initialise it. The items point into text. */
struct work {
	struct work_item *items;
	size_t count;
	struct buffer text; /* why not, unless they could be listed */
};

#define AUTO_WORK __attribute__((cleanup(work_free)))

enum ask_result work_ask(struct work *work);
void work_free(struct work *work);
/* Whether nodesetUpdateJobPreemption wants the job gone, once the node has drained for so long. */
bool work_is_due(const struct work_item *job, const struct node_settings *settings,
		 int64_t drained_ms);
/* Says how it went. A job that Slurm will not requeue runs on, and is asked about only once. */
void work_requeue(const struct work_item *job, const char *why);
