/* The reasons under which a node takes itself out of service. */
#include "hook/common/drain_reason.h"

#include "hook/common/cordon.h"
#include "lib/base/text.h"

static const char *const absences[] = {"Not responding", "Node unexpectedly rebooted"};

char *reasons_given(const struct shown_node *node)
{
	struct buffer reason = {0};

	buffer_printf(&reason, " : %s", node->reason);
	for (size_t i = 0; i < COUNT_OF(absences); i++) {
		AUTO_FREE char *addition = string_format(" : %s", absences[i]);

		buffer_remove(&reason, addition);
	}
	if (text_starts(buffer_text(&reason), " : "))
		buffer_drop_front(&reason, 3);
	return buffer_take(&reason);
}

bool reasons_is_own(const struct shown_node *node)
{
	AUTO_FREE char *reason = reasons_given(node);

	return shown_is_out_of_service(node) &&
	       (text_equal(reason, REASON_LEAVING) || text_equal(reason, REASON_STOPPED));
}

bool reasons_is_absence(const struct shown_node *node)
{
	AUTO_FREE char *reason = reasons_given(node);

	return shown_is(node, "DOWN") && *node->reason != '\0' && *reason == '\0';
}

/* A fence would be lifted while the node is away, so it is ours to take over. */
bool reasons_is_foreign(const struct shown_node *node)
{
	return shown_is_out_of_service(node) && !reasons_is_own(node) &&
	       !reasons_is_absence(node) && !text_starts(node->reason, FENCE_REASON);
}
