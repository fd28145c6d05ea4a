/* What the controller says about Slurm's nodes. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/dict.h"
#include "lib/base/list.h"

struct slurm_node {
	char *drained; /* the reason, if it takes no job until someone else says so; else NULL */
	int64_t job_count;
	int64_t end_s;	  /* when the last job reaches its time limit, or INT64_MAX */
	struct list jobs; /* the first few, each as "12 (ada)" */
};

/* Zero-initialise it. */
struct report {
	struct slurm_node **items;
	size_t count;
	struct dict by_name;
};

/* Replaces the content with that of a reply. */
void report_read(struct report *report, const struct buffer *record);
