/* Hands the outcome of each change to slurm-init-hook, which keeps the history. */
#pragma once

#include "init/watch/watch.h"

/* Call it when the change of base->member has an outcome. It does not wait for the hook. */
void history_report(const struct watches *set, struct watch *base, unsigned previous_generation);
