/* The nodes as a controller shows them. */
#include "hook/slurm/client/node_info.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/conf/nodes.h"
#include "lib/base/text.h"

enum { NODES_IN_ONE_COMMAND = 2000 };

/* Slurm ends a reason with " [user@time]". */
static char *read_reason(const char *line)
{
	const char *start = strstr(line, " Reason=");

	if (start == NULL)
		return string_copy("");
	start += strlen(" Reason=");
	for (const char *at = start; (at = strstr(at, " [")) != NULL; at++) {
		const char *sign = at + 2 + strcspn(at + 2, "@] ");

		if (*sign == '@' && strchr(sign, ']') != NULL)
			return string_copy_part(start, (size_t)(at - start));
	}
	return string_copy(start);
}

void shown_parse(struct shown *shown)
{
	char *rest = shown->text.data, *line;

	while ((line = text_next_line(&rest)) != NULL)
		if (text_starts(line, "NodeName="))
			*ARRAY_PUSH(shown->items, shown->count) =
				(struct shown_node){.name = ask_field(line, "NodeName"),
						    .state = ask_field(line, "State"),
						    .reason = read_reason(line),
						    .line = line};
}

enum ask_result shown_ask(struct shown *shown, const char *conf_path, const char *name)
{
	const char *argv[] = {"scontrol", "-a", "-o", "show", "nodes", name, NULL};
	AUTO_FREE char *unknown = string_format("Node %s not found", name != NULL ? name : "");
	enum ask_result result = ask(conf_path, argv, &shown->text);

	if (result == ASK_ANSWERED)
		shown_parse(shown);
	return strstr(buffer_text(&shown->text), unknown) != NULL ? ASK_ANSWERED : result;
}

int shown_ask_all(struct shown *shown, const char *conf_path, struct buffer *error)
{
	if (shown_ask(shown, conf_path, NULL) == ASK_ANSWERED)
		return 0;
	return buffer_line(error, "the controller cannot be asked about its nodes: %s",
			   buffer_text(&shown->text));
}

void shown_mark_listed(struct shown *shown, const struct conf *conf)
{
	AUTO_NODES struct nodes nodes = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	nodes_read(&nodes, conf, &ignored);
	for (size_t i = 0; i < shown->count; i++)
		shown->items[i].listed = nodes_find(&nodes, shown->items[i].name) != NULL;
}

void shown_dynamic(const struct shown *shown, struct list *names)
{
	for (size_t i = 0; i < shown->count; i++)
		if (shown_is_dynamic(&shown->items[i]))
			list_add(names, shown->items[i].name);
	list_sort(names);
}

void shown_free(struct shown *shown)
{
	for (size_t i = 0; i < shown->count; i++) {
		free(shown->items[i].name);
		free(shown->items[i].state);
		free(shown->items[i].reason);
	}
	free(shown->items);
	buffer_free(&shown->text);
	*shown = (struct shown){0};
}

bool shown_is(const struct shown_node *node, const char *flag)
{
	AUTO_LIST struct list flags = {0};

	list_split(&flags, node->state, "+*");
	return list_has(&flags, flag);
}

bool shown_is_dynamic(const struct shown_node *node)
{
	return !node->listed && shown_is(node, "DYNAMIC_NORM");
}

bool shown_has_registered(const struct shown_node *node)
{
	AUTO_FREE char *started = ask_field(node->line, "SlurmdStartTime");

	return !text_equal(started, "None");
}

bool shown_is_out_of_service(const struct shown_node *node)
{
	return shown_is(node, "DRAIN") || shown_is(node, "DOWN") || shown_is(node, "FAIL");
}

bool shown_has_jobs(const struct shown_node *node)
{
	return shown_is(node, "ALLOCATED") || shown_is(node, "MIXED") ||
	       shown_is(node, "COMPLETING");
}

int shown_set_state(const char *conf_path, const char *nodes, const char *state, const char *reason,
		    struct buffer *error)
{
	AUTO_FREE char *target = string_format("NodeName=%s", nodes);
	AUTO_FREE char *setting = string_format("State=%s", state);
	/* scontrol takes one pair of quotes off, which must not be the text's own. */
	AUTO_FREE char *why = reason != NULL ? string_format("Reason=\"%s\"", reason) : NULL;
	const char *argv[] = {"scontrol", "update", target, setting, why, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	if (ask(conf_path, argv, &answer) == ASK_ANSWERED)
		return 0;
	return buffer_line(error, "scontrol update %.80s %s failed: %s", target, setting,
			   buffer_text(&answer));
}

int shown_set_states(const char *conf_path, const struct list *nodes, const char *state,
		     const char *reason, struct buffer *error)
{
	for (size_t done = 0; done < nodes->count; done += NODES_IN_ONE_COMMAND) {
		const struct list some = {nodes->items + done,
					  MIN(nodes->count - done, NODES_IN_ONE_COMMAND)};
		AUTO_FREE char *names = list_join(&some, ",");

		if (shown_set_state(conf_path, names, state, reason, error) < 0)
			return -1;
	}
	return 0;
}

int shown_delete(const char *conf_path, const char *node, struct buffer *answer)
{
	AUTO_FREE char *target = string_format("NodeName=%s", node);
	const char *argv[] = {"scontrol", "delete", target, NULL};

	return ask(conf_path, argv, answer) == ASK_ANSWERED ? 0 : -1;
}
