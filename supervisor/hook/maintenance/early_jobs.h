/* Opportunistic maintenance: for each node, a job that runs the window's command at most once. */
#pragma once

#include "hook/maintenance/reconcile.h"

/* Drops the log entries of windows that have passed, so that their names can be used again. */
void early_jobs_expire(struct reconcile *pass);
/* Updates the job log from the queue, and cancels pending jobs that the files no longer want. */
void early_jobs_follow(struct reconcile *pass);
/* Submits, on hold, a job for each of the window's nodes that is not in the job log. */
void early_jobs_submit(struct reconcile *pass, const struct window *window);
/* Releases the held jobs. Call it only once the job log is written. */
void early_jobs_release(struct reconcile *pass);
void early_jobs_report(struct reconcile *pass);
