/* One pass that makes Slurm's reservations and jobs agree with the windows. Each pass starts from
 * the files, the job log and Slurm's answers, so any pass can be the first after a crash. */
#pragma once

#include "hook/maintenance/job_log.h"
#include "hook/maintenance/windows.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/partition_info.h"
#include "hook/slurm/client/reservations.h"

/* A window's reservation and jobs are named with this and the window's name. */
#define RECONCILE_PREFIX "maintenance-"
/* The comment on our reservations, and the start of the comment on our jobs. */
#define RECONCILE_COMMENT "made by slurm-init"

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
	int64_t now_s;

	/* What the controller said at the start of the pass. */
	struct partition_infos partitions;
	struct list nodes; /* sorted: those that a job can reach */
	struct reservations reservations;
	struct jobs running_jobs;
	struct jobs admin_jobs; /* root's and this user's, in any state */

	struct buffer report;	/* the state of each window, for people to read */
	struct buffer problems; /* why the reservations are not as the files say */
	enum reconcile_pace pace;
};

#define AUTO_RECONCILE __attribute__((cleanup(reconcile_free)))

/* Reports "WINDOW: NODES: what", unless there are no such nodes. */
void reconcile_report(struct reconcile *pass, const struct window *window, const struct list *nodes,
		      const char *what);
void reconcile_free(struct reconcile *pass);
