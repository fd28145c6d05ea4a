/* Finding the batch jobs that run here by the controller's account only. */
#include "hook/compute/lost_job.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/steps.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

/* By default Slurm gives a launch as long. */
enum { LAUNCH_PATIENCE_S = 20 };

static bool is_child_of(pid_t pid, const void *parent)
{
	struct process process;

	return process_read(pid, &process) && process.parent == *(const pid_t *)parent;
}

/* An allocation need have no step here, nor a job that waits for another node's prolog. */
static bool should_have_a_step(const struct work_item *job)
{
	const char *argv[] = {"scontrol", "-a", "-o", "show", "job", job->id, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	return ask(NULL, argv, &answer) == ASK_ANSWERED &&
	       strstr(buffer_text(&answer), " JobState=RUNNING Reason=None ") != NULL &&
	       strstr(answer.data, " BatchFlag=1 ") != NULL;
}

static bool is_stranded(const struct work_item *job)
{
	return text_equal(job->batch_host, self_name()) &&
	       time(NULL) - job->start_s > LAUNCH_PATIENCE_S && !steps_has_job(job->number) &&
	       should_have_a_step(job);
}

void stranded_report(pid_t slurmd)
{
	AUTO_WORK struct work work = {0};

	/* A child may be a slow prolog, whose job a registration would have requeued. */
	if (slurmd <= 0 || process_any(is_child_of, &slurmd) || work_ask(&work) != ASK_ANSWERED)
		return;
	for (size_t i = 0; i < work.count; i++) {
		if (!is_stranded(&work.items[i]))
			continue;
		fprintf(stderr, "job %s has no process here, so slurmd registers again\n",
			work.items[i].id);
		self_prod("slurmd", SIGHUP);
		return;
	}
}
