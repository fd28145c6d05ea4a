/* From the nodes' switch paths to the tree of topology.conf. */
#include <stdlib.h>
#include <string.h>

#include "hook/common/roster.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* No switch of a user's has a '+' in its name. */
#define TOP "all+switches"
#define UNPLACED "no+switch"
#define OWN_NODES "+nodes"

struct tree {
	struct list paths; /* of every switch, sorted */
	struct list names; /* the last parts that more than one of them has, sorted */
	struct list links; /* "PATH n NODE" and "PATH s PATH", sorted; the top's path is empty */
};

static void add_placement(struct tree *tree, const char *placement)
{
	const char *space = strchr(placement, ' ');
	AUTO_LIST struct list switches = {0};
	AUTO_BUFFER struct buffer path = {0};

	list_split(&switches, space != NULL ? space + 1 : "", "/");
	if (switches.count == 0)
		list_add(&switches, UNPLACED);
	for (size_t i = 0; i < switches.count; i++) {
		AUTO_FREE char *parent = string_copy(buffer_text(&path));

		buffer_printf(&path, "%s%s", i > 0 ? "/" : "", switches.items[i]);
		list_add(&tree->paths, path.data);
		list_adopt(&tree->links, string_format("%s s %s", parent, path.data));
	}
	list_adopt(&tree->links,
		   string_format("%s n %.*s", path.data, (int)strcspn(placement, " "), placement));
}

/* A name that is in two places of the tree is given with the switches above it. */
static void add_name(const struct tree *tree, const char *path, struct buffer *text)
{
	if (*path == '\0')
		buffer_add(text, TOP);
	else if (!list_sorted_has(&tree->names, path_name(path)))
		buffer_add(text, path_name(path));
	else
		for (; *path != '\0'; path++)
			buffer_append(text, *path == '/' ? "+" : path, 1);
}

static void find_repeated_names(struct tree *tree)
{
	AUTO_LIST struct list all = {0};

	for (size_t i = 0; i < tree->paths.count; i++)
		list_add(&all, path_name(tree->paths.items[i]));
	list_sort(&all);
	for (size_t i = 1; i < all.count; i++)
		if (strcmp(all.items[i - 1], all.items[i]) == 0)
			list_add(&tree->names, all.items[i]);
}

/* A switch has either nodes or switches, so one with both gets a leaf for its nodes. Returns the
 * index of the next switch's first link. */
static size_t draw_switch(const struct tree *tree, size_t first, struct buffer *text)
{
	const char *link = tree->links.items[first];
	size_t length = strcspn(link, " "), end = first, switch_count = 0;
	AUTO_FREE char *path = string_copy_part(link, length);
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer nodes = {0};
	AUTO_BUFFER struct buffer switches = {0};

	add_name(tree, path, &name);
	for (; end < tree->links.count && strncmp(tree->links.items[end], link, length + 1) == 0;
	     end++) {
		const char *rest = tree->links.items[end] + length + 1;

		buffer_add(*rest == 'n' ? &nodes : &switches, ",");
		if (*rest == 'n')
			buffer_add(&nodes, rest + 2);
		else
			add_name(tree, rest + 2, &switches);
		switch_count += *rest == 's';
	}
	if (nodes.length > 0)
		buffer_printf(text, "SwitchName=%s%s Nodes=%s\n", name.data,
			      switch_count > 0 ? OWN_NODES : "", nodes.data + 1);
	if (nodes.length > 0 && switch_count > 0)
		buffer_printf(&switches, ",%s" OWN_NODES, name.data);
	if (switch_count > (length == 0 ? 1 : 0))
		buffer_printf(text, "SwitchName=%s Switches=%s\n", name.data, switches.data + 1);
	return end;
}

/* Slurm gives a job only nodes that have a switch in common, so the tree has one top. */
void roster_draw_topology(const struct list *placements, struct buffer *text)
{
	struct tree tree = {0};

	for (size_t i = 0; i < placements->count; i++)
		add_placement(&tree, placements->items[i]);
	list_sort_unique(&tree.paths);
	list_sort_unique(&tree.links);
	find_repeated_names(&tree);
	for (size_t i = 0; i < tree.links.count;)
		i = draw_switch(&tree, i, text);
	list_free(&tree.paths);
	list_free(&tree.names);
	list_free(&tree.links);
}
