/* The jobs that a controller has not finished with. */
#pragma once

#include "hook/slurm/client/ask.h"

struct job {
	const char *id;
	const char *partitions; /* separated by commas */
	const char *nodes;	/* a host list: those that it has */
	const char *required;	/* and those that it asked for by name */
	const char *gres;
	bool pending;
};

/* Zero-initialise it. The jobs point into text. */
struct jobs {
	struct job *items;
	size_t count;
	struct buffer text; /* why not, unless they could be listed */
};

#define AUTO_JOBS __attribute__((cleanup(jobs_free)))

enum ask_result jobs_ask(struct jobs *jobs, const char *conf_path);
void jobs_free(struct jobs *jobs);
