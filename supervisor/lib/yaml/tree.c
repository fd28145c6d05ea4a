/* Finding things in trees, and owning them. tree_parse.c makes them. */
#include "lib/yaml/tree.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/list.h"
#include "lib/base/text.h"

struct yaml_node *yaml_docs_new_node(struct yaml_docs *docs, enum yaml_kind kind, const char *text,
				     const struct yaml_node *near)
{
	struct yaml_node *node = memory_zeroed(sizeof(*node));

	*node = (struct yaml_node){.kind = kind,
				   .text = string_copy(text),
				   .file = near->file,
				   .line = near->line,
				   .weight = 1,
				   .bytes = text != NULL ? strlen(text) : 0};
	*ARRAY_PUSH(docs->nodes, docs->count) = node;
	return node;
}

void yaml_docs_free(struct yaml_docs *docs)
{
	for (size_t i = 0; i < docs->count; i++) {
		free(docs->nodes[i]->text);
		free(docs->nodes[i]->members);
		free(docs->nodes[i]);
	}
	free(docs->nodes);
	free(docs->documents.members);
	*docs = (struct yaml_docs){0};
}

void yaml_add(struct yaml_node *parent, struct yaml_node *key, struct yaml_node *value)
{
	*ARRAY_PUSH(parent->members, parent->count) =
		(struct yaml_member){.key = key, .value = value};
	parent->weight += value->weight;
	parent->bytes += value->bytes + (key != NULL ? key->bytes : 0);
	parent->height = MAX(parent->height, value->height + 1);
}

struct yaml_node *yaml_get(const struct yaml_node *map, const char *key)
{
	if (map == NULL || map->kind != YAML_MAP)
		return NULL;
	for (size_t i = 0; i < map->count; i++)
		if (text_same_word(map->members[i].key->text, key))
			return map->members[i].value;
	return NULL;
}

struct yaml_node *yaml_find(const struct yaml_node *map, const char *path)
{
	AUTO_LIST struct list keys = {0};
	struct yaml_node *node = NULL;

	list_split(&keys, path, ".");
	for (size_t i = 0; i < keys.count; i++)
		map = node = yaml_get(map, keys.items[i]);
	return node;
}

int yaml_error(const struct yaml_node *node, struct buffer *error, const char *format, ...)
{
	va_list arguments;

	buffer_line(error, "%s:%zu: ", node->file, node->line);
	va_start(arguments, format);
	buffer_vprintf(error, format, arguments);
	va_end(arguments);
	return -1;
}

struct json_object *yaml_to_json(const struct yaml_node *node)
{
	struct json_object *json;

	if (node->kind == YAML_NULL)
		return NULL;
	if (node->kind == YAML_SCALAR)
		return json_object_new_string(node->text);
	json = node->kind == YAML_MAP ? json_object_new_object() : json_object_new_array();
	for (size_t i = 0; i < node->count; i++) {
		const struct yaml_member *member = &node->members[i];

		if (node->kind == YAML_MAP)
			json_object_object_add(json, member->key->text,
					       yaml_to_json(member->value));
		else
			json_object_array_add(json, yaml_to_json(member->value));
	}
	return json;
}
