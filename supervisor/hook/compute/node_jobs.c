/* The jobs on this node: as the controller has them, and as processes. */
#include "hook/compute/node_jobs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hook/common/drain_reason.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

#define ANY_STEP ": ["

enum { ANCESTOR_LIMIT = 256 };

enum slurm_result node_jobs_query(struct jobs *jobs)
{
	if (link_query_self(NULL, jobs))
		return SLURM_ANSWERED;
	return jobs_query(jobs, NULL, &(struct job_filter){.node = self_name()}, NULL);
}

/* Setting the node down has Slurm treat each kind of job as it does for any node that fails. A job
 * on a node that Slurm is starting has yet to begin. */
bool node_jobs_end_dead(const struct node_info *node)
{
	AUTO_FREE char *reason = drain_reason_is_foreign(node) ? drain_reason_given(node)
							       : string_copy(REASON_STOPPED);

	if (!node_info_is(node, NODE_HAS_JOBS) ||
	    node_info_is(node, NODE_BOOTING | NODE_POWERED_DOWN) ||
	    node_info_set_state(NULL, node->name, "DOWN", reason, NULL) < 0)
		return false;
	fprintf(stderr,
		"the jobs on %s ended with its last container, so Slurm requeues or fails them\n",
		node->name);
	return true;
}

/* A step titles itself "slurmstepd: [JOB.STEP]". A slurmstepd that only holds a cgroup open
 * does not. */
static bool is_step_with(pid_t pid, const void *title_part)
{
	AUTO_FREE char *path = string_format("/proc/%d/cmdline", pid);
	AUTO_FREE char *title = NULL;
	struct process process;

	if (!process_read(pid, &process) || !text_starts(process.name, "slurmstepd"))
		return false;
	title = file_read_line(path);
	return title != NULL && strstr(title, title_part) != NULL;
}

/* Whether it is a step, or below one. */
static bool is_of_a_step(pid_t pid)
{
	struct process process;

	for (int i = 0; i < ANCESTOR_LIMIT && pid > 1 && process_read(pid, &process); i++) {
		if (is_step_with(pid, ANY_STEP))
			return true;
		pid = process.parent;
	}
	return false;
}

bool node_jobs_any_step(void)
{
	return process_any(is_step_with, ANY_STEP);
}

bool node_jobs_has_step(const char *job_number)
{
	AUTO_FREE char *title_part = string_format(ANY_STEP "%s.", job_number);

	return process_any(is_step_with, title_part);
}

bool node_jobs_any_extern_step(void)
{
	return process_any(is_step_with, ".extern");
}

static bool is_job_process_of(pid_t pid, const void *uid)
{
	AUTO_FREE char *path = string_format("/proc/%d", pid);
	struct stat status;

	return stat(path, &status) == 0 && status.st_uid == *(const uid_t *)uid &&
	       is_of_a_step(pid);
}

bool node_jobs_has_process_of(uid_t uid)
{
	return process_any(is_job_process_of, &uid);
}

/* Adds a step to the first of two lists, and a process below a step to the second. */
static bool collect_process(pid_t pid, const void *context)
{
	struct list *const *lists = context;

	if (is_of_a_step(pid))
		list_adopt(is_step_with(pid, ANY_STEP) ? lists[0] : lists[1],
			   string_format("%d", pid));
	return false;
}

/* All are found first, since a killed step leaves orphans that could not be told from others. */
void node_jobs_kill_steps(void)
{
	AUTO_LIST struct list pids = {0};
	AUTO_LIST struct list others = {0};

	process_any(collect_process, (struct list *[]){&pids, &others});
	list_extend(&pids, &others);
	for (size_t i = 0; i < pids.count; i++)
		kill((pid_t)strtol(pids.items[i], NULL, 10), SIGKILL);
}
