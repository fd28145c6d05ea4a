/* slurm-init-launch: what s6 runs, through links, as every service's ./run and ./finish. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/group.h"
#include "launch/run.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/protocol/s6.h"

/* A flag file by which ./run tells ./finish that the init, not s6, decides on the next start. */
#define HOLD_FILE "hold"

/* s6 respawns a service that had run well. A oneshot or a crash loop is left to the init. */
static bool should_hold(const struct run *run)
{
	if (run->ending == ENDING_ASKED || run->ending == ENDING_ASKED_AND_KILLED)
		return false;
	return !run->ready || clock_now_ms() - run->ready_since_ms < LAUNCH_STABLE_MS;
}

static int run_main(const struct buffer *launch)
{
	struct process parent;
	struct run run;
	int output_fd, lock_fd;

	/* With s6-supervise gone the service would be unsupervised, so it stops. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (process_read(getppid(), &parent) && strcmp(parent.name, "s6-supervise") != 0)
		return EXIT_FAILURE;
	prctl(PR_SET_NAME, "launcher");
	fcntl(LAUNCH_READY_FD, F_SETFD, FD_CLOEXEC);
	output_fd = open(LAUNCH_OUTPUT, O_WRONLY | O_CLOEXEC);
	streams_redirect(output_fd);
	descriptor_close(&output_fd);
	lock_fd = group_take_over(launch);
	unlink(HOLD_FILE);
	unlink(LAUNCH_TROUBLE);
	run_service(&run, launch, lock_fd);
	if (should_hold(&run))
		file_write_text(HOLD_FILE, "", 0644);
	s6_event_report(REPORT_ENDED, (int)run.ending, run.status);
	return WIFEXITED(run.status) ? WEXITSTATUS(run.status) : 128 + WTERMSIG(run.status);
}

int main(int argc, char **argv)
{
	AUTO_BUFFER struct buffer launch = {0};

	if (argc < 2 || file_read(LAUNCH_FILE, &launch) < 0) {
		fputs("slurm-init-launch is run by s6, in a directory that slurm-init made\n",
		      stderr);
		return 2;
	}
	if (strcmp(path_name(argv[0]), "finish") != 0)
		return run_main(&launch);
	/* If the launcher was killed, its service still runs. s6 reports the service as down only
	 * after ./finish has ended it. */
	group_take_over(&launch);
	return unlink(HOLD_FILE) == 0 ? S6_FINISH_HOLD : EXIT_SUCCESS;
}
