/* The text of `slurm-init-syncer status`. */
#pragma once

#include "syncer/plan.h"

/* Returns whether every rollout, scale-down and drain of a host is complete. */
bool progress_describe(const struct plan *plan, const struct world *world, struct buffer *text);
