/* Batch jobs that the controller counts as running here, but that have no process. */
#include "hook/compute/lost_job.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/steps.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

/* By default, Slurm allows this long for a batch job's launch. */
enum { LAUNCH_TIMEOUT_S = 20 };

static bool is_child_of(pid_t pid, const void *parent)
{
	struct process process;

	return process_read(pid, &process) && process.parent == *(const pid_t *)parent;
}

/* An allocation need not have a step here, and nor need a job that waits for another node's prolog.
 */
static bool is_lost(const struct job *job)
{
	return text_equal(job->batch_host, self_name()) &&
	       time(NULL) - job->start_s > LAUNCH_TIMEOUT_S && !steps_has_job(job->number) &&
	       job->batch && text_equal(job->state, "RUNNING") && text_equal(job->reason, "None");
}

void lost_job_report(pid_t slurmd)
{
	AUTO_JOBS struct jobs jobs = {0};

	/* A child of slurmd may be a slow prolog, and a registration would requeue its job. */
	if (slurmd <= 0 || process_any(is_child_of, &slurmd) ||
	    node_jobs_query(&jobs) != SLURM_ANSWERED)
		return;
	for (size_t i = 0; i < jobs.count; i++) {
		if (!is_lost(&jobs.items[i]))
			continue;
		fprintf(stderr, "job %s has no process here, so slurmd registers again\n",
			jobs.items[i].id);
		init_client_signal("slurmd", SIGHUP);
		return;
	}
}
