/* Who may log in to a compute node. sshd's PAM stack runs these two commands with pam_exec, in
 * every role, since one image may serve them all. pam_slurm would not do: it cannot find a dynamic
 * node. */
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/in_job.h"
#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

enum { QUERY_TIMEOUT_MS = 5000 };

/* If the init does not say which role this is, the stricter rule holds. */
static bool needs_a_job(const struct passwd *user)
{
	AUTO_FREE char *role = init_client_status_value("/role");

	return (user == NULL || user->pw_uid != 0) &&
	       (*role == '\0' || text_equal(role, "compute"));
}

/* An allocation need not have a process here, so only the controller knows every job. */
static bool has_job_here(uid_t uid)
{
	const struct job_filter filter = {.node = self_name(), .states = "R"};
	AUTO_JOBS struct jobs jobs = {0};

	slurm_query_set_deadline(clock_now_ms() + QUERY_TIMEOUT_MS);
	if (jobs_query(&jobs, NULL, &filter, NULL) != SLURM_ANSWERED)
		return node_jobs_has_process_of(uid);
	for (size_t i = 0; i < jobs.count; i++)
		if (jobs.items[i].uid == uid)
			return true;
	return false;
}

int ssh_admit(char **argv)
{
	const char *name = text_or(getenv("PAM_USER"), "");
	const struct passwd *user = getpwnam(name);

	(void)argv;
	setenv("PATH", USUAL_PATH, 0);
	if (!needs_a_job(user) || (user != NULL && has_job_here(user->pw_uid)))
		return EXIT_SUCCESS;
	printf("Access denied: user %s has no active jobs on this node.\n", name);
	return EXIT_FAILURE;
}

/* pam_slurm_adopt puts a session in a job's extern step, which only PrologFlags=Contain makes. */
int ssh_skip_adoption(char **argv)
{
	(void)argv;
	return node_jobs_any_extern_step() ? EXIT_FAILURE : EXIT_SUCCESS;
}
