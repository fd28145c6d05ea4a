/* One pass that makes Slurm's reservations and jobs agree with the windows. Each pass starts from
 * the files, the job log and Slurm's answers, so any pass can be the first after a crash. */
#pragma once

#include "hook/maintenance/job_log.h"
#include "hook/maintenance/survey.h"
#include "hook/maintenance/windows.h"

/* A window's reservation and jobs are named with this and the window's name. */
#define RECONCILE_PREFIX "maintenance-"

/* How soon the next pass is needed. */
enum reconcile_pace {
	RECONCILE_IDLE, /* nothing can change until the files do */
	RECONCILE_SLOW,
	RECONCILE_FAST,
};

/* Zero-initialise it. */
struct reconcile {
	struct windows windows;
	struct job_log job_log;
	struct survey survey;
	int64_t now_s;

	struct buffer report;	/* the state of each window, for people to read */
	struct buffer problems; /* why the reservations are not as the files say */
	enum reconcile_pace pace;
};

#define AUTO_RECONCILE __attribute__((cleanup(reconcile_free)))

void reconcile_run(struct reconcile *pass, const char *directory);
/* Reports "WINDOW: NODES: what", unless there are no such nodes. */
void reconcile_report(struct reconcile *pass, const struct window *window, const struct list *nodes,
		      const char *what);
void reconcile_free(struct reconcile *pass);
