/* slurm-init-metrics: the service slurm-metrics. It is a program of its own so that no other loads
 * an HTTP library, and nothing from the network reaches PID 1. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "metrics/server.h"

enum { READY_FD = 3, WRONG_USAGE = 2 };

int main(int argc, char **argv)
{
	const char *setting = getenv("SLURM_INIT_METRICS_PORT");
	AUTO_BUFFER struct buffer error = {0};
	int64_t port;

	if (argc > 1 || fcntl(READY_FD, F_GETFD) < 0 || setting == NULL ||
	    !text_number(setting, &port) || port == 0 || port > UINT16_MAX) {
		fprintf(stderr,
			"%s is a service; set metrics.enabled and metrics.port in /config/init\n",
			argv[0]);
		return WRONG_USAGE;
	}
	if (server_start((uint16_t)port, &error) < 0) {
		fprintf(stderr, "%s\n", error.data);
		return EXIT_FAILURE;
	}
	fprintf(stderr, "listening on port %jd\n", (intmax_t)port);
	file_write_fd(READY_FD, "\n", 1);
	close(READY_FD);
	/* There is nothing to save, so SIGTERM may simply end the process. */
	for (;;)
		pause();
}
