/* Compares the controller's record of this node with what it should be, and corrects it. */
#include "hook/compute/reconcile_node.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

static void explain_refusal(struct buffer *why)
{
	AUTO_BUFFER struct buffer config = {0};
	AUTO_FREE char *select = NULL;
	AUTO_FREE char *limit = NULL;

	buffer_printf(why, "the controller has not taken %s as a node", self_name());
	if (daemon_info_config(&config, NULL, NULL) != SLURM_ANSWERED)
		return;
	select = daemon_info_get(&config, "SelectType");
	limit = daemon_info_get(&config, "MaxNodeCount");
	if (select != NULL && strstr(select, "cons_tres") == NULL)
		buffer_add(why, ": dynamic nodes need SelectType=select/cons_tres");
	else if (limit != NULL)
		buffer_printf(why, "; if MaxNodeCount=%s leaves no room, raise it in slurm.conf",
			      limit);
}

/* Slurm notices a lost batch script only if it is old enough, and else not for half an hour. */
static void requeue_dead_jobs(const struct node_info *node, int64_t first_start_s)
{
	AUTO_JOBS struct jobs jobs = {0};

	if (!node_info_is(node, NODE_HAS_JOBS) || node_jobs_query(&jobs) != SLURM_ANSWERED)
		return;
	for (size_t i = 0; i < jobs.count; i++)
		if (text_equal(jobs.items[i].batch_host, node->name) &&
		    jobs.items[i].start_s <= first_start_s &&
		    !node_jobs_has_step(jobs.items[i].number))
			node_jobs_requeue(&jobs.items[i],
					  "it ended with this node's last container");
}

/* If the node lacks REASON_JOINING, the controller knew it already, and it keeps its state. */
static int apply_initial_state(const struct node_info *node)
{
	AUTO_BUFFER struct buffer initial = {0};

	if (!drain_reason_is(node, REASON_JOINING) ||
	    !state_file_read(IN_RUN_DIR, SELF_INITIAL_STATE_FILE, &initial))
		return 0;
	if (self_set_state(record_get(&initial, "state"), record_get(&initial, "reason")) < 0)
		return -1;
	fprintf(stderr, "%s has joined in the state %s\n", self_name(),
		record_get(&initial, "state"));
	state_file_remove(IN_RUN_DIR, SELF_INITIAL_STATE_FILE);
	return 0;
}

/* A node that is resumed counts as silent until it registers again. */
static int resume(void)
{
	if (self_set_state("RESUME", NULL) < 0)
		return -1;
	fprintf(stderr, "%s is back in service\n", self_name());
	init_client_signal("slurmd", SIGHUP);
	return 0;
}

static enum node_status reconcile_registered(const struct node_info *node,
					     const struct buffer *self)
{
	bool arriving = !state_file_read(IN_RUN_DIR, SELF_ARRIVED_FILE, NULL);
	/* A new container is how a dynamic node comes back, whatever ReturnToService says. */
	bool was_lost = arriving && self_is_dynamic() && drain_reason_is_absence(node);

	if (arriving) {
		/* The controller resolves a static node's name only once, unless it is set anew. */
		if (*node->address != '\0' && !node_info_is(node, NODE_DYNAMIC))
			node_info_set_address(node->name, node->address, NULL);
		requeue_dead_jobs(node, record_get_number(self, "first"));
		if (drain_reason_is_foreign(node) && !drain_reason_is(node, REASON_JOINING))
			fprintf(stderr, "%s stays out of service: %s\n", node->name, node->reason);
	}
	if (apply_initial_state(node) < 0 ||
	    (!leave_has_begun() && (drain_reason_is_own(node) || was_lost) && resume() < 0))
		return NODE_STATUS_UNREACHABLE;
	state_file_write_line(IN_RUN_DIR, SELF_ARRIVED_FILE, "", NULL);
	return leave_has_begun() ? leave_advance(node, false) : NODE_STATUS_IN_ORDER;
}

enum node_status reconcile_node(bool retry_registration, struct buffer *why)
{
	AUTO_CLOSE int lock = self_lock();
	AUTO_BUFFER struct buffer self = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};

	state_file_read(IN_RUN_DIR, SELF_FILE, &self);
	if (self_query_node(&infos, self_name(), why) != SLURM_ANSWERED)
		return NODE_STATUS_UNREACHABLE;
	if (infos.count > 0 && infos.items[0].started_s > 0 &&
	    infos.items[0].started_s >= record_get_number(&self, "started"))
		return reconcile_registered(&infos.items[0], &self);
	/* A slurmd that is down must not keep its node from draining. */
	if (infos.count > 0 && leave_has_begun())
		return leave_advance(&infos.items[0], false) == NODE_STATUS_DRAINED
			       ? NODE_STATUS_DRAINED
			       : NODE_STATUS_DRAINING;
	if (retry_registration && self_is_dynamic()) {
		if (infos.count == 0)
			explain_refusal(why);
		/* A node that the controller does not know joins again when slurmd restarts. */
		init_client_signal("slurmd", infos.count == 0 ? 0 : SIGHUP);
	}
	return NODE_STATUS_UNREGISTERED;
}
