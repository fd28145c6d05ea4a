/* Keeping a compute container from ending while it has jobs. */
#include <signal.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

enum { PROTECT_TIMEOUT_MS = 5000 };

/* The `keepWhile` command of slurmd and munged. Without munged no client works here, so slurm-link
 * has the controller drain the node. The service slurm-node resumes it when the trouble is over.
 * Once the node is drained, it also keeps the controller from giving up on slurmd. */
int node_protect_jobs(char **argv)
{
	const char *service = text_or(argv[1], "slurmd");
	AUTO_FREE char *reason = string_format(REASON_UNFIT "%s keeps failing", service);
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};
	int news = SIGHUP;

	if (!node_jobs_any_step())
		return EXIT_FAILURE;
	record_put(&request, "kind", "no-munge");
	slurm_query_set_deadline(clock_now_ms() + PROTECT_TIMEOUT_MS);
	if (text_equal(service, "munge")) {
		link_call(&request, PROTECT_TIMEOUT_MS, &reply);
	} else if (self_query(&infos, NULL) == SLURM_ANSWERED && infos.count > 0) {
		if (node_info_is(infos.items, NODE_OUT_OF_SERVICE))
			news = AGENT_POSTPONE_SIGNAL;
		else
			self_set_state("DRAIN", reason);
	}
	init_client_signal(AGENT_SERVICE, news);
	return EXIT_SUCCESS;
}
