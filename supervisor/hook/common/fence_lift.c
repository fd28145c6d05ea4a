/* The `finally` command that lifts a fence. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/fence_note.h"
#include "hook/common/hook.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/text.h"

static bool is_inactive_by_config(const struct conf *conf, const char *partition)
{
	for (size_t i = 0; i < conf->count; i++) {
		const char *state = conf_line_get(&conf->lines[i], "State");

		if (text_equal(conf_line_name(&conf->lines[i], "PartitionName"), partition))
			return state != NULL && text_same_word(state, "INACTIVE");
	}
	return false;
}

static int lift_partitions(struct fence *fence, const struct conf *conf, struct buffer *error)
{
	const char *argv[] = {"scontrol", "-a", "-o", "show", "partitions", NULL};
	AUTO_BUFFER struct buffer answer = {0};
	char *rest, *line;

	if (fence->partitions.count > 0 && ask(LIVE_CONF, argv, &answer) != ASK_ANSWERED)
		return buffer_line(error, "the controller cannot be asked: %s",
				   buffer_text(&answer));
	for (rest = answer.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_FREE char *name = ask_field(line, "PartitionName");
		AUTO_FREE char *state = ask_field(line, "State");
		AUTO_FREE char *prefix = string_format("%s ", name);

		for (size_t i = 0; i < fence->partitions.count; i++)
			if (text_starts(fence->partitions.items[i], prefix) &&
			    text_equal(state, "INACTIVE") && !is_inactive_by_config(conf, name) &&
			    fence_set_partition(LIVE_CONF, name,
						fence->partitions.items[i] + strlen(prefix),
						error) < 0)
				return -1;
	}
	list_free(&fence->partitions);
	return 0;
}

/* When a node registers on its old copy, Slurm puts its own complaint in place of our reason. */
static bool is_our_drain(const char *reason)
{
	return text_starts(reason, FENCE_REASON) || text_starts(reason, "gres/") ||
	       text_starts(reason, "Low ") || text_starts(reason, "CoreSpec differ");
}

/* A node is given back once it has registered, and rightly, with the controller now running. */
static int lift_nodes(struct fence *fence, struct buffer *error)
{
	AUTO_SHOWN struct shown shown = {0};
	AUTO_LIST struct list ready = {0};
	AUTO_FREE char *summary = NULL;
	struct list waiting = {0};

	if (fence->nodes.count > 0 && shown_ask_all(&shown, LIVE_CONF, error) < 0)
		return -1;
	for (size_t i = 0; i < shown.count; i++) {
		const struct shown_node *node = &shown.items[i];
		bool registered = shown_has_registered(node) && !shown_is(node, "INVALID_REG");

		if (list_sorted_has(&fence->nodes, node->name) && shown_is(node, "DRAIN") &&
		    is_our_drain(node->reason))
			list_add(registered ? &ready : &waiting, node->name);
	}
	list_free(&fence->nodes);
	fence->nodes = waiting;
	if (shown_set_states(LIVE_CONF, &ready, "UNDRAIN", NULL, error) < 0)
		return -1;
	summary = list_summary(&ready);
	if (ready.count > 0)
		printf("back in service after the change: %s\n", summary);
	return 0;
}

int slurm_lift_fence(char **argv)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};
	struct fence fence = {.watch = argv[1] != NULL ? argv[1] : "slurm"};
	int code = VERDICT_HOLD;

	fence_note_read(&fence);
	if (fence.partitions.count + fence.nodes.count == 0)
		return EXIT_SUCCESS;
	if (conf_read_live(&conf, &error) == 0 && ask_controller_port(&conf) == ASK_ANSWERED) {
		if (lift_partitions(&fence, &conf, &error) < 0 || lift_nodes(&fence, &error) < 0 ||
		    fence_note_write(&fence, &error) < 0) {
			puts(error.data);
			code = EXIT_FAILURE;
		} else if (fence.nodes.count == 0) {
			code = EXIT_SUCCESS;
		}
	}
	fence_free(&fence);
	return code;
}
