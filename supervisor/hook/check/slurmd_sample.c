/* Asking the slurmds of some static nodes what they are. */
#include "hook/check/slurmd_sample.h"

#include "hook/common/identity.h"
#include "hook/slurm/client/daemon_info.h"

struct slurmd_sample slurmd_sample_ask(const struct review *review, const struct config *config,
				       const struct list *names)
{
	struct slurmd_sample sample = {.count = MIN(names->count, SLURMD_SAMPLE_SIZE)};
	struct slurm_query queries[SLURMD_SAMPLE_SIZE];

	for (size_t i = 0; i < sample.count; i++) {
		const char *name = names->items[i * names->count / sample.count];
		const struct slurm_node *node = nodes_find(&config->nodes, name);
		const struct endpoint slurmd = endpoint_make(
			node->address, node->port, keys_value(&config->conf, "SlurmdPort"));

		sample.items[i].name = name;
		daemon_info_start_slurmd(&queries[i], &review->now.conf, &slurmd, identity_host());
	}
	for (size_t i = 0; i < sample.count; i++)
		slurm_query_finish(&queries[i], &sample.items[i].listing, NULL);
	return sample;
}

void slurmd_sample_free(struct slurmd_sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		buffer_free(&sample->items[i].listing);
}
