/* Telling a watch's services about a change, and gathering their answers. */
#pragma once

#include "init/watch/watch.h"

/* Restarts or signals each service that is running, as the rollout owes. */
void action_begin(const struct watches *set, struct watch *base);
/* After a boot on a generation that they had not answered on: takes them all as asked. */
void action_resume(const struct watches *set, struct watch *base);
/* Asks again only those that may not have the new files yet. */
void action_repeat(const struct watches *set, const struct watch *base);
/* The worst of their answers. *reason, which stays the service's, says why it is not yes. */
enum answer action_answer(const struct watches *set, const struct watch *base, const char **reason);
/* A count that moves whenever one of them gets ready or crashes; *any says if there are any. */
unsigned action_verdicts(const struct watches *set, const struct watch *base, bool *any);
