/* Carries out what a base watch's rollout decides, and tells it how each step has ended. */
#pragma once

#include "init/watch/watch.h"

/* Takes the next step if it can be taken now, and returns whether it did. */
bool pipeline_advance(struct watches *set, struct watch *base, int64_t now_ms);
/* When it next has something to do, apart from its worker and its services. */
int64_t pipeline_deadline(const struct watches *set, const struct watch *base);
/* Gives the rollout an event from outside: ON_BOOT, or the end of ROLLOUT_DECLARING. In the latter
 * case, `asked` has the services that must come up, and `reason` explains an ON_REFUSAL. */
void pipeline_send(struct watches *set, struct watch *base, enum rollout_event event,
		   const char *reason);
/* Drops the references to a layer that is about to be freed. */
void pipeline_forget(struct watches *set, const struct watch *layer);
