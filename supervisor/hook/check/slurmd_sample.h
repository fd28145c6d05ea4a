/* Asking the slurmds of some static nodes what they are. Each question takes a process, so among
 * many nodes only an evenly spread sample is asked. */
#pragma once

#include "hook/check/review.h"

enum { SLURMD_SAMPLE_SIZE = 32 };

struct slurmd_sample {
	struct slurmd_answer {
		const char *name;      /* points into the list of names */
		struct buffer listing; /* for daemon_info_get(); empty if it has not answered */
	} items[SLURMD_SAMPLE_SIZE];
	size_t count;
};

#define AUTO_SLURMD_SAMPLE __attribute__((cleanup(slurmd_sample_free)))

/* Asks at the addresses that `config` gives these nodes. The same names give the same sample. */
struct slurmd_sample slurmd_sample_ask(const struct review *review, const struct config *config,
				       const struct list *names);
void slurmd_sample_free(struct slurmd_sample *sample);
