/* Carrying out the syncer's orders to drain nodes, and reporting each node's jobs to it. */
#pragma once

#include "lib/base/buffer.h"

/* Drains each node that the request names, lifts the syncer's drain from every other, and requeues
 * the jobs that are due. A request that has no `orders` changes nothing. Then it describes every
 * node in `report`. It fails if Slurm does not answer. */
int syncer_orders_carry_out(const struct buffer *request, struct buffer *report,
			    struct buffer *error);
