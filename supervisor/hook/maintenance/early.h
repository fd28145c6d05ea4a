/* Opportunistic maintenance: for each node, a job that runs the window's command at most once. */
#pragma once

#include "hook/maintenance/round.h"

/* Forgets the turns of windows that have passed, so that a name can serve again. */
void early_expire(struct round *round);
/* Notes what has become of the jobs, and withdraws waiting ones that the files no longer ask for.
 */
void early_follow(struct round *round);
/* Submits, on hold, a job for each of the window's nodes that has had no turn. */
void early_submit(struct round *round, const struct window *window);
/* Lets the held jobs go. Call it only once the ledger is written. */
void early_release(struct round *round);
void early_report(struct round *round);
