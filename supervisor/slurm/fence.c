/* Raising a fence, and the `finally` command that lifts it. */
#include "slurm/fence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/volume.h"
#include "hook/commands.h"
#include "hook/hook.h"
#include "slurm/shown.h"

enum { NODES_IN_ONE_COMMAND = 2000 };

void fence_free(struct fence *fence)
{
	list_free(&fence->partitions);
	list_free(&fence->nodes);
}

static char *note_name(const struct fence *fence)
{
	return string_format("fence-%s", fence->watch);
}

/* The note has lines "partition NAME STATE" and "node NAME". */
static void read_note(struct fence *fence)
{
	AUTO_FREE char *name = note_name(fence);
	AUTO_FREE char *path = volume_path(name);
	AUTO_BUFFER struct buffer text = {0};
	char *rest, *line;

	file_read(path, &text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		if (text_starts(line, "partition ") &&
		    strchr(line + strlen("partition "), ' ') != NULL)
			list_add(&fence->partitions, line + strlen("partition "));
		else if (text_starts(line, "node "))
			list_add(&fence->nodes, line + strlen("node "));
	}
	list_sort(&fence->nodes);
}

static int write_note(const struct fence *fence, struct buffer *error)
{
	AUTO_FREE char *name = note_name(fence);
	AUTO_FREE char *path = volume_path(name);
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < fence->partitions.count; i++)
		buffer_line(&text, "partition %s", fence->partitions.items[i]);
	for (size_t i = 0; i < fence->nodes.count; i++)
		buffer_line(&text, "node %s", fence->nodes.items[i]);
	if (text.length > 0)
		return volume_note(name, text.data, error);
	unlink(path);
	return 0;
}

static int update(const char *conf_path, const char *target, const char *state, const char *reason,
		  struct buffer *error)
{
	AUTO_FREE char *setting = string_format("State=%s", state);
	const char *argv[] = {"scontrol", "update", target, setting, reason, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	if (ask(conf_path, argv, &answer) == ASK_ANSWERED)
		return 0;
	return buffer_line(error, "scontrol update %.80s %s failed: %s", target, setting,
			   buffer_text(&answer));
}

static int update_nodes(const char *conf_path, const struct list *nodes, const char *state,
			const char *reason, struct buffer *error)
{
	for (size_t done = 0; done < nodes->count; done += NODES_IN_ONE_COMMAND) {
		const struct list some = {nodes->items + done,
					  SMALLER(nodes->count - done, NODES_IN_ONE_COMMAND)};
		AUTO_FREE char *names = list_join(&some, ",");
		AUTO_FREE char *target = string_format("NodeName=%s", names);

		if (update(conf_path, target, state, reason, error) < 0)
			return -1;
	}
	return 0;
}

static char *partition_target(const char *entry)
{
	return string_format("PartitionName=%.*s", (int)strcspn(entry, " "), entry);
}

static int ask_nodes(const char *conf_path, struct shown *shown, struct buffer *error)
{
	if (shown_ask(shown, conf_path, NULL) == ASK_ANSWERED)
		return 0;
	return buffer_line(error, "the controller cannot be asked about its nodes: %s",
			   buffer_text(&shown->text));
}

/* A node that is already drained or down is someone else's to bring back. */
static int pick_in_service(const struct fence *fence, const char *conf_path, struct list *picked,
			   struct buffer *error)
{
	AUTO_SHOWN struct shown shown = {0};

	if ((fence->every_node || fence->nodes.count > 0) &&
	    ask_nodes(conf_path, &shown, error) < 0)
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

	read_note(&all);
	list_extend(&all.partitions, &fence->partitions);
	list_extend(&all.nodes, &nodes);
	result = result < 0 ? -1 : write_note(&all, error);
	fence_free(&all);
	for (size_t i = 0; result == 0 && i < fence->partitions.count; i++) {
		AUTO_FREE char *target = partition_target(fence->partitions.items[i]);

		result = update(conf_path, target, "INACTIVE", NULL, error);
	}
	return result < 0 ? -1
			  : update_nodes(conf_path, &nodes, "DRAIN", "Reason=" FENCE_REASON, error);
}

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
		AUTO_FREE char *target = partition_target(name);

		for (size_t i = 0; i < fence->partitions.count; i++)
			if (text_starts(fence->partitions.items[i], prefix) &&
			    text_equal(state, "INACTIVE") && !is_inactive_by_config(conf, name) &&
			    update(LIVE_CONF, target, fence->partitions.items[i] + strlen(prefix),
				   NULL, error) < 0)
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

	if (fence->nodes.count > 0 && ask_nodes(LIVE_CONF, &shown, error) < 0)
		return -1;
	for (size_t i = 0; i < shown.count; i++) {
		const struct shown_node *node = &shown.items[i];
		AUTO_FREE char *started = ask_field(node->line, "SlurmdStartTime");
		bool registered = !text_equal(started, "None") && !shown_is(node, "INVALID_REG");

		if (list_sorted_has(&fence->nodes, node->name) && shown_is(node, "DRAIN") &&
		    is_our_drain(node->reason))
			list_add(registered ? &ready : &waiting, node->name);
	}
	list_free(&fence->nodes);
	fence->nodes = waiting;
	if (update_nodes(LIVE_CONF, &ready, "UNDRAIN", NULL, error) < 0)
		return -1;
	summary = list_summary(&ready);
	if (ready.count > 0)
		printf("back in service after the change: %s\n", summary);
	return 0;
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

int slurm_lift_fence(char **argv)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};
	struct fence fence = {.watch = argv[1] != NULL ? argv[1] : "slurm"};
	int code = VERDICT_HOLD;

	read_note(&fence);
	if (fence.partitions.count + fence.nodes.count == 0)
		return EXIT_SUCCESS;
	if (conf_read(&conf, "/etc/slurm", "slurm.conf", &error) == 0 &&
	    ask_controller_port(&conf) == ASK_ANSWERED) {
		if (lift_partitions(&fence, &conf, &error) < 0 || lift_nodes(&fence, &error) < 0 ||
		    write_note(&fence, &error) < 0) {
			puts(error.data);
			code = EXIT_FAILURE;
		} else if (fence.nodes.count == 0) {
			code = EXIT_SUCCESS;
		}
	}
	fence_free(&fence);
	return code;
}
