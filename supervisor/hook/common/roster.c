/* The roster and its two files. */
#include "hook/common/roster.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

void roster_place(struct roster *roster, const char *node, const char *switch_path,
		  const char *joined)
{
	*ARRAY_PUSH(roster->placements, roster->placement_count) = (struct placement){
		string_copy(node), string_copy(switch_path), string_copy(joined)};
}

struct roster_group *roster_find_group(const struct roster *roster, const char *name)
{
	for (size_t i = 0; i < roster->group_count; i++)
		if (text_equal(roster->groups[i].name, name))
			return &roster->groups[i];
	return NULL;
}

void roster_add_group(struct roster *roster, const char *name, const char *static_node)
{
	struct roster_group *group = roster_find_group(roster, name);

	if (group == NULL) {
		group = ARRAY_PUSH(roster->groups, roster->group_count);
		group->name = string_copy(name);
	}
	if (static_node != NULL)
		list_add(&group->static_nodes, static_node);
}

void roster_read(struct roster *roster, const char *directory)
{
	AUTO_BUFFER struct buffer topology = {0};
	AUTO_BUFFER struct buffer groups = {0};
	char *rest, *line;

	file_read_in(directory, ROSTER_TOPOLOGY, &topology);
	for (rest = topology.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list words = list_of(strsep(&line, "#"), " ");

		if (words.count > 0)
			roster_place(roster, words.items[0], words.count > 1 ? words.items[1] : "",
				     line != NULL ? line : "");
	}
	file_read_in(directory, ROSTER_GROUPS, &groups);
	for (rest = groups.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list words = list_of(line, " ");

		for (size_t i = 0; i < words.count; i++)
			roster_add_group(roster, words.items[0], i > 0 ? words.items[i] : NULL);
	}
}

/* Both kinds of item begin with their name. */
static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void roster_format(struct roster *roster, struct buffer *topology, struct buffer *groups)
{
	if (roster->placement_count > 0)
		qsort(roster->placements, roster->placement_count, sizeof(struct placement),
		      compare_names);
	if (roster->group_count > 0)
		qsort(roster->groups, roster->group_count, sizeof(struct roster_group),
		      compare_names);
	for (size_t i = 0; i < roster->placement_count; i++)
		buffer_printf(topology, "%s %s #%s\n", roster->placements[i].node,
			      roster->placements[i].switch_path, roster->placements[i].joined);
	for (size_t i = 0; i < roster->group_count; i++) {
		struct list *nodes = &roster->groups[i].static_nodes;

		list_sort(nodes);
		buffer_add(groups, roster->groups[i].name);
		for (size_t j = 0; j < nodes->count; j++)
			buffer_printf(groups, " %s", nodes->items[j]);
		buffer_add(groups, "\n");
	}
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->placement_count; i++) {
		free(roster->placements[i].node);
		free(roster->placements[i].switch_path);
		free(roster->placements[i].joined);
	}
	for (size_t i = 0; i < roster->group_count; i++) {
		free(roster->groups[i].name);
		list_free(&roster->groups[i].static_nodes);
	}
	free(roster->placements);
	free(roster->groups);
	*roster = (struct roster){0};
}
