/* The outcome of a change. */
#pragma once

#include "init/watch/watch.h"

/* Carries out one of the commands that leave the rollout idle. */
void outcome_give(const struct watches *set, struct watch *base, enum rollout_command command,
		  const char *reason);
