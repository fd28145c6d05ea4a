/* From the nodes' switch paths to the tree of topology.conf. */
#include "hook/check/switch_tree.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"

#define UNPLACED "no+switch"

struct tree {
	struct list paths; /* of every switch, sorted */
	struct list names; /* the last parts that more than one of them has, sorted */
	struct link {
		char *parent; /* a switch's path; that of the top switch is "" */
		char *child;  /* a node's name, or a switch's path */
		bool to_switch;
	} *links; /* sorted */
	size_t link_count;
};

static void add_link(struct tree *tree, const char *parent, const char *child, bool to_switch)
{
	*ARRAY_PUSH(tree->links, tree->link_count) =
		(struct link){string_copy(parent), string_copy(child), to_switch};
}

static int compare_links(const void *first, const void *second)
{
	const struct link *a = first, *b = second;
	int order = strcmp(a->parent, b->parent);

	return order != 0 ? order : strcmp(a->child, b->child);
}

static void add_placement(struct tree *tree, const struct placement *placement)
{
	AUTO_LIST struct list switches = {0};
	AUTO_BUFFER struct buffer path = {0};

	list_split(&switches, placement->switch_path, "/");
	if (switches.count == 0)
		list_add(&switches, UNPLACED);
	for (size_t i = 0; i < switches.count; i++) {
		buffer_printf(&path, "%s%s", i > 0 ? "/" : "", switches.items[i]);
		list_add(&tree->paths, path.data);
	}
	add_link(tree, path.data, placement->node, false);
}

/* A name that occurs twice in the tree is prefixed with the switches above it. */
static void add_name(const struct tree *tree, const char *path, struct buffer *text)
{
	if (*path == '\0')
		buffer_add(text, SWITCH_TOP);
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
static size_t draw_switch(const struct tree *tree, size_t first, switch_visitor *visit,
			  void *context)
{
	const char *path = tree->links[first].parent;
	size_t end = first, switch_count = 0;
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer nodes = {0};
	AUTO_BUFFER struct buffer switches = {0};
	AUTO_FREE char *leaf = NULL;

	add_name(tree, path, &name);
	for (; end < tree->link_count && strcmp(tree->links[end].parent, path) == 0; end++) {
		const struct link *link = &tree->links[end];

		buffer_add(link->to_switch ? &switches : &nodes, ",");
		if (link->to_switch)
			add_name(tree, link->child, &switches);
		else
			buffer_add(&nodes, link->child);
		switch_count += link->to_switch;
	}
	leaf = string_format("%s%s", name.data, switch_count > 0 ? SWITCH_OWN_NODES : "");
	if (nodes.length > 0)
		visit(context, leaf, true, nodes.data + 1);
	if (nodes.length > 0 && switch_count > 0)
		buffer_printf(&switches, ",%s", leaf);
	if (switch_count > (*path == '\0' ? 1 : 0))
		visit(context, name.data, false, switches.data + 1);
	return end;
}

/* Slurm gives a job only nodes that have a switch in common, so the tree has one top switch. */
void switch_tree_draw(const struct roster *roster, switch_visitor *visit, void *context)
{
	struct tree tree = {0};

	for (size_t i = 0; i < roster->placement_count; i++)
		add_placement(&tree, &roster->placements[i]);
	list_sort_unique(&tree.paths);
	for (size_t i = 0; i < tree.paths.count; i++) {
		const char *path = tree.paths.items[i], *slash = strrchr(path, '/');
		AUTO_FREE char *parent =
			string_copy_part(path, slash != NULL ? (size_t)(slash - path) : 0);

		add_link(&tree, parent, path, true);
	}
	if (tree.link_count > 0)
		qsort(tree.links, tree.link_count, sizeof(struct link), compare_links);
	find_repeated_names(&tree);
	for (size_t i = 0; i < tree.link_count;)
		i = draw_switch(&tree, i, visit, context);
	for (size_t i = 0; i < tree.link_count; i++) {
		free(tree.links[i].parent);
		free(tree.links[i].child);
	}
	free(tree.links);
	list_free(&tree.paths);
	list_free(&tree.names);
}

static void add_line(void *text, const char *name, bool is_leaf, const char *members)
{
	buffer_printf(text, "SwitchName=%s %s=%s\n", name, is_leaf ? "Nodes" : "Switches", members);
}

void switch_tree_render(const struct roster *roster, struct buffer *text)
{
	switch_tree_draw(roster, add_line, text);
}
