/* Raising a fence, and the `finally` command that lifts it. */
#include "hook/common/cordon.h"

#include <string.h>

#include "hook/common/fence_note.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/text.h"

void fence_free(struct fence *fence)
{
	list_free(&fence->partitions);
	list_free(&fence->nodes);
}

int fence_set_partition(const char *conf_path, const char *entry, const char *state,
			struct buffer *error)
{
	AUTO_FREE char *target =
		string_format("PartitionName=%.*s", (int)strcspn(entry, " "), entry);
	AUTO_FREE char *setting = string_format("State=%s", state);
	const char *argv[] = {"scontrol", "update", target, setting, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	if (ask(conf_path, argv, &answer) == ASK_ANSWERED)
		return 0;
	return buffer_line(error, "scontrol update %.80s %s failed: %s", target, setting,
			   buffer_text(&answer));
}

/* A node that is already drained or down is someone else's to bring back. */
static int pick_in_service(const struct fence *fence, const char *conf_path, struct list *picked,
			   struct buffer *error)
{
	AUTO_SHOWN struct shown shown = {0};

	if ((fence->every_node || fence->nodes.count > 0) &&
	    shown_ask_all(&shown, conf_path, error) < 0)
		return -1;
	for (size_t i = 0; i < shown.count; i++) {
		const struct shown_node *node = &shown.items[i];

		if ((fence->every_node || list_sorted_has(&fence->nodes, node->name)) &&
		    !shown_is_out_of_service(node) && strstr(node->state, "_DOWN") == NULL &&
		    !shown_is(node, "FUTURE") && !shown_is(node, "UNKNOWN"))
			list_add(picked, node->name);
	}
	return 0;
}

int fence_raise(const struct fence *fence, const char *conf_path, struct buffer *error)
{
	AUTO_LIST struct list nodes = {0};
	struct fence all = {.watch = fence->watch};
	int result = pick_in_service(fence, conf_path, &nodes, error);

	fence_note_read(&all);
	list_extend(&all.partitions, &fence->partitions);
	list_extend(&all.nodes, &nodes);
	result = result < 0 ? -1 : fence_note_write(&all, error);
	fence_free(&all);
	for (size_t i = 0; result == 0 && i < fence->partitions.count; i++)
		result = fence_set_partition(conf_path, fence->partitions.items[i], "INACTIVE",
					     error);
	return result < 0 ? -1 : shown_set_states(conf_path, &nodes, "DRAIN", FENCE_REASON, error);
}

/* Slurm pings a node at once only when it is resumed from DOWN, which jobs on it would not survive.
 */
void fence_leave(const char *node)
{
	AUTO_SHOWN struct shown shown = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (shown_ask(&shown, NULL, node) != ASK_ANSWERED || shown.count == 0 ||
	    !text_starts(shown.items[0].reason, FENCE_REASON))
		return;
	if (shown_has_jobs(&shown.items[0]) && !shown_is(&shown.items[0], "DOWN")) {
		shown_set_state(NULL, node, "UNDRAIN", NULL, &ignored);
	} else {
		shown_set_state(NULL, node, "DOWN", FENCE_REASON, &ignored);
		shown_set_state(NULL, node, "RESUME", NULL, &ignored);
	}
}
