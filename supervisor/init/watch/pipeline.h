/* Carries out what a base watch's rollout decides, and tells the rollout how each step has ended.
 */
#pragma once

#include "init/watch/watch.h"

/* Starts on the stored generation, if the watch keeps one. */
void pipeline_boot(struct watches *set, struct watch *base);
/* Takes the next step if it can be taken now, and returns whether it did. */
bool pipeline_advance(struct watches *set, struct watch *base, int64_t now_ms);
/* When it next has something to do, apart from its worker and its services. */
int64_t pipeline_deadline(const struct watches *set, const struct watch *base);
/* Ends ROLLOUT_DECLARING. With a NULL `refusal` the declarations are in force, and `asked` has the
 * services that must come up on them. */
void pipeline_declared(struct watches *set, struct watch *base, const char *refusal);
/* Drops the references to a layer that is about to be freed. */
void pipeline_forget(struct watches *set, const struct watch *layer);
