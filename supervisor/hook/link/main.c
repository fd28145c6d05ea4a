/* slurm-init-link: the service slurm-link, which connects each container to the controller, and the
 * service slurm-syncer. It is built from the hook's code, but is a program of its own, so that no
 * check or prolog has to load the HTTP libraries. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "hook/link/ends.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"
#include "lib/protocol/launch.h"

int main(int argc, char **argv)
{
	AUTO_BUFFER struct buffer error = {0};
	bool knocks = argc >= 3 && text_equal(argv[1], "knock");
	int64_t port;

	if ((!knocks && (argc != 2 || fcntl(LAUNCH_READY_FD, F_SETFD, FD_CLOEXEC) < 0)) ||
	    !text_number(getenv("SLURM_INIT_LINK_PORT"), &port) || port == 0 || port > UINT16_MAX) {
		fprintf(stderr, "%s is a service; set link.enabled and link.port in /config/init\n",
			argv[0]);
		return EXIT_USAGE;
	}
	if (knocks)
		return knock_run(argv[2], (uint16_t)port, argv[3]);
	if (text_equal(argv[1], "controller"))
		controller_run((uint16_t)port, &error);
	else if (text_equal(argv[1], "syncer"))
		syncer_server_run((uint16_t)port, &error);
	else
		node_run(argv[1], (uint16_t)port, &error);
	fprintf(stderr, "%s\n", buffer_text(&error));
	return EXIT_FAILURE;
}
