/* `slurm-init drain` and `slurm-init undrain`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/self.h"
#include "hook/compute/leave.h"
#include "hook/compute/reconcile_node.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

enum { FIRST_LOOK_MS = 100, LONGEST_LOOK_MS = 5000 };

static bool may_act(const char *command)
{
	AUTO_FREE char *agent = self_status("/services/" AGENT_SERVICE "/state");

	if (*agent == '\0')
		fprintf(stderr, "slurm-init %s works only in a running compute container\n",
			command);
	else if (geteuid() != 0)
		fprintf(stderr, "permission denied: only root may %s\n", command);
	return *agent != '\0' && geteuid() == 0;
}

/* The agent carries on from here, also if the controller comes only later. */
static enum standing act(bool waits)
{
	AUTO_BUFFER struct buffer why = {0};
	enum standing standing = tend_node(false, &why);

	self_prod(AGENT_SERVICE, SIGHUP);
	for (unsigned looks = 0;
	     waits && (standing == STANDING_BUSY || standing == STANDING_UNHEARD); looks++) {
		clock_sleep(clock_backoff(looks, FIRST_LOOK_MS, LONGEST_LOOK_MS));
		buffer_free(&why);
		standing = tend_node(false, &why);
	}
	if (standing >= STANDING_UNKNOWN)
		fprintf(stderr, "%s; this takes effect once the controller has the node\n",
			why.length > 0 ? why.data : "the node has not registered");
	return standing;
}

int node_drain(char **argv)
{
	enum standing standing;

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (leave_begin() < 0) {
		fprintf(stderr, "cannot note the drain: %m\n");
		return EXIT_FAILURE;
	}
	standing = act(text_equal(argv[1], "--wait"));
	if (standing < STANDING_UNKNOWN)
		printf("%s: %s\n", self_name(),
		       standing == STANDING_DRAINED ? "drained"
		       : standing == STANDING_BUSY  ? "draining"
						    : "the drain was called off");
	return standing == STANDING_DRAINED || standing == STANDING_BUSY ? EXIT_SUCCESS
									 : EXIT_FAILURE;
}

int node_undrain(char **argv)
{
	AUTO_FREE char *stopping = self_status("/stopping");
	AUTO_SHOWN struct shown shown = {0};

	if (!may_act(argv[0]))
		return EXIT_FAILURE;
	if (text_equal(stopping, "true")) {
		fputs("the container is stopping\n", stderr);
		return EXIT_FAILURE;
	}
	self_forget(NOTE_DRAIN);
	if (act(false) >= STANDING_UNKNOWN)
		return EXIT_FAILURE;
	if (self_ask(&shown, self_name()) == ASK_ANSWERED && shown.count > 0 &&
	    reasons_is_foreign(&shown.items[0]))
		printf("%s: still out of service for another's reason: %s\n", self_name(),
		       shown.items[0].reason);
	else
		printf("%s: in service\n", self_name());
	return EXIT_SUCCESS;
}
