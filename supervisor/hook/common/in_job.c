/* Helpers for our programs that Slurm runs for a job. */
#include "hook/common/in_job.h"

#include <fcntl.h>
#include <stdio.h>

#include "hook/slurm/client/node_info.h"
#include "lib/base/child.h"
#include "lib/base/paths.h"
#include "lib/protocol/launch.h"

void in_job_join_log(const char *daemon)
{
	AUTO_FREE char *path =
		string_format("%s/services/%s/" LAUNCH_OUTPUT, paths_runtime(), daemon);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && fcntl(fd, F_SETFL, 0) == 0)
		streams_redirect(fd);
}

void in_job_drain(const char *node, const char *reason)
{
	AUTO_BUFFER struct buffer error = {0};

	if (node_info_set_state(NULL, node, "DRAIN", reason, &error) < 0)
		fprintf(stderr, "cannot drain %s: %s\n", node, error.data);
}
