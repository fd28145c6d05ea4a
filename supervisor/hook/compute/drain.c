/* `slurm-init drain` and `slurm-init undrain`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/compute/reconcile_node.h"
#include "lib/base/clock.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

enum { FIRST_POLL_MS = 100, LONGEST_POLL_MS = 5000 };

static bool may_act(const char *command)
{
	AUTO_FREE char *agent = init_client_status_value("/services/" AGENT_SERVICE "/state");

	if (*agent == '\0')
		fprintf(stderr, "slurm-init %s works only in a running compute container\n",
			command);
	else if (geteuid() != 0)
		fprintf(stderr, "permission denied: only root may %s\n", command);
	return *agent != '\0' && geteuid() == 0;
}

/* The slurm-node service finishes the work, also if the controller answers only later. */
static enum node_status act(bool waits)
{
	AUTO_BUFFER struct buffer why = {0};
	enum node_status outcome = reconcile_node(false, &why);

	init_client_signal(AGENT_SERVICE, SIGHUP);
	for (unsigned polls = 0;
	     waits && (outcome == NODE_STATUS_DRAINING || outcome == NODE_STATUS_UNREACHABLE);
	     polls++) {
		clock_sleep(clock_backoff(polls, FIRST_POLL_MS, LONGEST_POLL_MS));
		buffer_free(&why);
		outcome = reconcile_node(false, &why);
	}
	if (outcome >= NODE_STATUS_UNREGISTERED)
		fprintf(stderr, "%s; this takes effect once the controller has the node\n",
			why.length > 0 ? why.data : "the node has not registered");
	return outcome;
}

int node_drain(char **argv)
{
	AUTO_BUFFER struct buffer error = {0};
	enum node_status outcome;

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (reconcile_node_request_drain(&error) < 0) {
		fprintf(stderr, "cannot record the drain: %s\n", error.data);
		return EXIT_FAILURE;
	}
	outcome = act(text_equal(argv[1], "--wait"));
	if (outcome < NODE_STATUS_UNREGISTERED)
		printf("%s: %s\n", self_name(),
		       outcome == NODE_STATUS_DRAINED	 ? "drained"
		       : outcome == NODE_STATUS_DRAINING ? "draining"
							 : "the drain was called off");
	return outcome == NODE_STATUS_DRAINED || outcome == NODE_STATUS_DRAINING ? EXIT_SUCCESS
										 : EXIT_FAILURE;
}

int node_undrain(char **argv)
{
	AUTO_FREE char *stopping = init_client_status_value("/stopping");
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (text_equal(stopping, "true")) {
		fputs("the container is stopping\n", stderr);
		return EXIT_FAILURE;
	}
	state_file_remove(IN_RUN_DIR, SELF_DRAIN_FILE);
	if (act(false) >= NODE_STATUS_UNREGISTERED)
		return EXIT_FAILURE;
	if (self_query_node(&infos, self_name(), NULL) == SLURM_ANSWERED && infos.count > 0 &&
	    drain_reason_is_foreign(&infos.items[0]))
		printf("%s: still out of service for a reason that someone else gave: %s\n",
		       self_name(), infos.items[0].reason);
	else
		printf("%s: in service\n", self_name());
	return EXIT_SUCCESS;
}
