/* The reasons under which slurm-init takes a node out of service. */
#include "hook/common/drain_reason.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/protocol/syncer.h"

#define JOINT " : "

static const char *const absences[] = {JOINT "Not responding", JOINT "Node unexpectedly rebooted"};

/* Slurm appends only at the end, so the same words elsewhere in a reason are the admin's. */
char *drain_reason_given(const struct node_info *node)
{
	struct buffer reason = {0};

	buffer_printf(&reason, JOINT "%s", node->reason);
	for (size_t before = SIZE_MAX; reason.length < before;) {
		before = reason.length;
		for (size_t i = 0; i < COUNT_OF(absences); i++)
			if (text_ends(buffer_text(&reason), absences[i]))
				buffer_truncate(&reason, reason.length - strlen(absences[i]));
	}
	buffer_drop_front(&reason, MIN(reason.length, strlen(JOINT)));
	return buffer_take(&reason);
}

bool drain_reason_is(const struct node_info *node, const char *reason)
{
	AUTO_FREE char *given = drain_reason_given(node);

	return text_equal(given, reason);
}

bool drain_reason_is_own(const struct node_info *node)
{
	return node_info_is(node, NODE_OUT_OF_SERVICE) &&
	       (drain_reason_is(node, REASON_LEAVING) || drain_reason_is(node, REASON_STOPPED) ||
		text_starts(node->reason, REASON_UNFIT));
}

bool drain_reason_is_absence(const struct node_info *node)
{
	return node_info_is(node, NODE_DOWN) && *node->reason != '\0' && drain_reason_is(node, "");
}

bool drain_reason_is_mismatch(const struct node_info *node)
{
	static const char *const openings[] = {"gres/",		 "Low socket",	"Low CPUs",
					       "Low RealMemory", "Low TmpDisk", "CoreSpec differ"};

	for (size_t i = 0; i < COUNT_OF(openings); i++)
		if (text_starts(node->reason, openings[i]))
			return true;
	return false;
}

/* A cordon does not count: it would be lifted while the node is away, so a node that leaves
 * replaces that reason with its own. */
bool drain_reason_is_foreign(const struct node_info *node)
{
	return node_info_is(node, NODE_OUT_OF_SERVICE) && !drain_reason_is_own(node) &&
	       !drain_reason_is_absence(node) && !drain_reason_is(node, REASON_CORDON);
}

bool drain_reason_is_syncers(const struct node_info *node)
{
	return node_info_is(node, NODE_OUT_OF_SERVICE) && text_starts(node->reason, REASON_SYNCER);
}

/* The node is given a reason of its own, and so resumes itself, unless it has failed a health check
 * or was asked to drain meanwhile. */
bool drain_reason_lift_syncers(const struct node_info *node)
{
	if (!drain_reason_is_syncers(node) ||
	    node_info_set_state(LIVE_CONF, node->name, "DRAIN", REASON_LEAVING, NULL) < 0)
		return false;
	fprintf(stderr, "the syncer's drain of %s is lifted\n", node->name);
	return true;
}
