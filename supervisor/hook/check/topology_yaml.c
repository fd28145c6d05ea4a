/* Adds the nodes' switch paths to a site's topology.yaml: to its default tree, or else its first,
 * or else as a new topology. What the site has placed stays where it is. The result is JSON, which
 * is YAML too. */
#include "hook/check/topology_yaml.h"

#include <json-c/json.h>
#include <string.h>

#include "hook/check/switch_tree.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/yaml/tree.h"

#define OWN_TOPOLOGY "slurm-init"

static struct json_object *switches_of(const struct json_object *topology)
{
	struct json_object *switches =
		json_object_object_get(json_object_object_get(topology, "tree"), "switches");

	return json_object_is_type(switches, json_type_array) ? switches : NULL;
}

static struct json_object *choose_tree(const struct json_object *topologies)
{
	struct json_object *first = NULL;

	for (size_t i = 0; i < json_length(topologies); i++) {
		const struct json_object *topology = json_object_array_get_idx(topologies, i);
		bool is_default = false;

		text_boolean(json_get_text(topology, "cluster_default", ""), &is_default);
		if (is_default && switches_of(topology) != NULL)
			return switches_of(topology);
		first = first != NULL ? first : switches_of(topology);
	}
	return first;
}

static struct json_object *find_switch(const struct json_object *switches, const char *name)
{
	for (size_t i = 0; i < json_length(switches); i++)
		if (text_equal(json_get_text(json_object_array_get_idx(switches, i), "switch", ""),
			       name))
			return json_object_array_get_idx(switches, i);
	return NULL;
}

static void add_members(struct json_object *switches, const char *name, const char *key,
			const char *members)
{
	struct json_object *entry = find_switch(switches, name);
	const char *known = json_get_text(entry, key, "");
	AUTO_FREE char *all = string_format("%s%s%s", known, *known != '\0' ? "," : "", members);

	if (entry == NULL) {
		entry = json_object_new_object();
		json_put_text(entry, "switch", name);
		json_object_array_add(switches, entry);
	}
	json_put_text(entry, key, all);
}

/* A switch has either nodes or switches, so one with both gets a leaf for its nodes. */
static void add_switch(void *switches, const char *name, bool is_leaf, const char *members)
{
	AUTO_FREE char *leaf = string_format("%s" SWITCH_OWN_NODES, name);
	struct json_object *entry;

	add_members(switches, name, is_leaf ? "nodes" : "children", members);
	entry = find_switch(switches, name);
	if (*json_get_text(entry, "nodes", "") == '\0' ||
	    *json_get_text(entry, "children", "") == '\0')
		return;
	add_members(switches, leaf, "nodes", json_get_text(entry, "nodes", ""));
	json_object_object_del(entry, "nodes");
	if (!hostlist_contains(json_get_text(entry, "children", ""), leaf))
		add_members(switches, name, "children", leaf);
}

/* Whether a site's separate trees are joined is for the site to say. */
static void add_below_top(void *switches, const char *name, bool is_leaf, const char *members)
{
	if (!text_equal(name, SWITCH_TOP))
		add_switch(switches, name, is_leaf, members);
}

static bool has_node(const struct json_object *switches, const char *node)
{
	for (size_t i = 0; i < json_length(switches); i++)
		if (hostlist_contains(
			    json_get_text(json_object_array_get_idx(switches, i), "nodes", ""),
			    node))
			return true;
	return false;
}

/* Above its lowest switch that the site has, a path is ignored. So no path can make a loop. */
static const char *trim_path(const struct json_object *switches, const char *path)
{
	const char *trimmed = path;

	for (const char *part = path; *part != '\0'; part += strspn(part, "/")) {
		AUTO_FREE char *name = string_copy_part(part, strcspn(part, "/"));

		if (find_switch(switches, name) != NULL)
			trimmed = part;
		part += strlen(name);
	}
	return trimmed;
}

static void add_to_tree(struct json_object *switches, const struct roster *roster)
{
	AUTO_ROSTER struct roster unplaced = {0};

	for (size_t i = 0; i < roster->placement_count; i++) {
		const struct placement *placement = &roster->placements[i];

		if (*placement->switch_path != '\0' && !has_node(switches, placement->node))
			roster_place(&unplaced, placement->node,
				     trim_path(switches, placement->switch_path), "");
	}
	switch_tree_draw(&unplaced, add_below_top, switches);
}

static void add_own_tree(struct json_object *topologies, const struct roster *roster)
{
	struct json_object *topology = json_object_new_object(), *tree = json_object_new_object();
	struct json_object *switches = json_object_new_array();

	switch_tree_draw(roster, add_switch, switches);
	json_object_object_add(tree, "switches", switches);
	json_put_text(topology, "topology", OWN_TOPOLOGY);
	json_object_object_add(topology, "tree", tree);
	json_object_array_add(topologies, topology);
}

int topology_yaml_merge(const char *path, const struct roster *roster, struct buffer *text,
			struct hook *hook)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer given = {0};
	struct json_object *topologies, *switches;

	if (file_read(path, &given) < 0)
		return buffer_line(&hook->rejections, "cannot read " TOPOLOGY_YAML ": %m");
	if (yaml_docs_parse(&docs, TOPOLOGY_YAML, &given, &hook->rejections) < 0)
		return -1;
	if (docs.documents.count != 1 || docs.documents.members->value->kind != YAML_LIST)
		return buffer_line(&hook->rejections,
				   TOPOLOGY_YAML ":1: expected one list of topologies");
	topologies = yaml_to_json(docs.documents.members->value);
	switches = choose_tree(topologies);
	if (switches != NULL) {
		add_to_tree(switches, roster);
	} else {
		add_own_tree(topologies, roster);
		buffer_line(&hook->notes, TOPOLOGY_YAML
			    " has no tree, so the nodes' switch paths are in a new one; a "
			    "partition selects it with Topology=" OWN_TOPOLOGY);
	}
	json_write(topologies, text);
	json_object_put(topologies);
	return 0;
}
