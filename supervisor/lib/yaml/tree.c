/* Finding things in trees, and owning them. tree_parse.c makes them. */
#include "lib/yaml/tree.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/list.h"
#include "lib/base/text.h"

struct node *forest_add(struct forest *forest, enum node_kind kind, const char *text,
			const struct node *near)
{
	struct node *node = memory_zeroed(sizeof(*node));

	*node = (struct node){.kind = kind,
			      .text = string_copy(text),
			      .file = near->file,
			      .line = near->line,
			      .weight = 1,
			      .bytes = text != NULL ? strlen(text) : 0};
	*ARRAY_PUSH(forest->nodes, forest->count) = node;
	return node;
}

void forest_free(struct forest *forest)
{
	for (size_t i = 0; i < forest->count; i++) {
		free(forest->nodes[i]->text);
		free(forest->nodes[i]->members);
		free(forest->nodes[i]);
	}
	free(forest->nodes);
	free(forest->documents.members);
	*forest = (struct forest){0};
}

void node_add(struct node *parent, struct node *key, struct node *value)
{
	*ARRAY_PUSH(parent->members, parent->count) = (struct member){.key = key, .value = value};
	parent->weight += value->weight;
	parent->bytes += value->bytes + (key != NULL ? key->bytes : 0);
	parent->height = LARGER(parent->height, value->height + 1);
}

struct node *node_get(const struct node *map, const char *key)
{
	if (map == NULL || map->kind != NODE_MAP)
		return NULL;
	for (size_t i = 0; i < map->count; i++)
		if (text_same_word(map->members[i].key->text, key))
			return map->members[i].value;
	return NULL;
}

struct node *node_find(const struct node *map, const char *path)
{
	AUTO_LIST struct list keys = {0};
	struct node *node = NULL;

	list_split(&keys, path, ".");
	for (size_t i = 0; i < keys.count; i++)
		map = node = node_get(map, keys.items[i]);
	return node;
}

int node_error(const struct node *node, struct buffer *error, const char *format, ...)
{
	va_list arguments;

	buffer_line(error, "%s:%zu: ", node->file, node->line);
	va_start(arguments, format);
	buffer_vprintf(error, format, arguments);
	va_end(arguments);
	return -1;
}

struct json_object *node_to_json(const struct node *node)
{
	struct json_object *json;

	if (node->kind == NODE_NULL)
		return NULL;
	if (node->kind == NODE_SCALAR)
		return json_object_new_string(node->text);
	json = node->kind == NODE_MAP ? json_object_new_object() : json_object_new_array();
	for (size_t i = 0; i < node->count; i++) {
		const struct member *member = &node->members[i];

		if (node->kind == NODE_MAP)
			json_object_object_add(json, member->key->text,
					       node_to_json(member->value));
		else
			json_object_array_add(json, node_to_json(member->value));
	}
	return json;
}
