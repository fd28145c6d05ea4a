/* Telling a watch's services about a change, and gathering their answers. */
#pragma once

#include "init/watch/watch.h"

/* Restarts or signals each running service, as the rollout's `action` says, and notes it in
 * `asked`. */
void action_begin(const struct watches *set, struct watch *base);
/* After a boot on a generation that the services had not answered on: counts them all as asked. */
void action_resume(const struct watches *set, struct watch *base);
/* Asks again only those services that may not have the new files yet. */
void action_repeat(const struct watches *set, const struct watch *base);
/* The worst of the answers. *reason, which stays the service's, says why it is not yes. */
enum answer action_answer(const struct watches *set, const struct watch *base, const char **reason);
/* A count that changes whenever one of the services gets ready or crashes. *any is set if the watch
 * has services. */
unsigned action_count_news(const struct watches *set, const struct watch *base, bool *any);
/* Whether a service that has refused the files has said that it may take them later. */
bool action_refused_for_now(const struct watches *set, const struct watch *base);
