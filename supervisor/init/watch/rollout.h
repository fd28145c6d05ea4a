/* A change from start to end: stage, check, persist, swap, act, verify, and swap back. */
#pragma once

#include "init/watch/watch.h"

/* Begins with the stored generation, if the watch keeps one. */
void rollout_boot(struct watches *set, struct watch *base);
/* Takes the next step if it can be taken now, and returns whether it did. */
bool rollout_advance(struct watches *set, struct watch *base, int64_t now_ms);
/* When it next has something to do, apart from its child and its services. */
int64_t rollout_deadline(const struct watches *set, const struct watch *base);
