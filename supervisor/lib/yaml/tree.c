/* YAML documents as trees. This is the only user of libyaml. */
#include "lib/yaml/tree.h"

#include <ctype.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "lib/base/dict.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static uint32_t hash_word(const char *text)
{
	uint32_t hash = 0;

	for (; text != NULL && *text != '\0'; text++)
		if (*text != '-' && *text != '_')
			hash = (hash ^ (uint32_t)tolower((unsigned char)*text)) * 16777619U;
	return hash;
}

struct yaml_node *yaml_docs_new_node(struct yaml_docs *docs, enum yaml_kind kind, const char *text,
				     const struct yaml_node *near)
{
	struct yaml_node *node = memory_zeroed(sizeof(*node));

	*node = (struct yaml_node){.kind = kind,
				   .text = string_copy(text),
				   .file = near->file,
				   .line = near->line,
				   .hash = hash_word(text),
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
	uint32_t hash = hash_word(key);

	for (size_t i = 0; map != NULL && map->kind == YAML_MAP && i < map->count; i++)
		if (map->members[i].key->hash == hash &&
		    text_same_word(map->members[i].key->text, key))
			return map->members[i].value;
	return NULL;
}

struct yaml_node *yaml_find(const struct yaml_node *map, const char *path)
{
	AUTO_LIST struct list keys = list_of(path, ".");
	struct yaml_node *node = NULL;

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

enum { DEPTH_LIMIT = 64, WEIGHT_LIMIT = 200000, MEMBER_LIMIT = 5000, BYTE_LIMIT = 16 << 20 };

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const struct buffer *text;
	size_t offset;
	struct yaml_docs *docs;
	struct yaml_node here;
	struct dict anchors;
	size_t anchor_count;
	struct buffer *error;
};

/* A map or list that is being read. */
struct collection {
	struct yaml_node *node;
	struct dict keys;
	struct yaml_node merges;
};

static bool is_indented_with_tab(const struct buffer *text, size_t number)
{
	const char *line = buffer_text(text);

	for (; number > 1 && strchr(line, '\n') != NULL; number--)
		line = strchr(line, '\n') + 1;
	return line[strspn(line, " ")] == '\t';
}

static int syntax_error(struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;

	reader->here.line = parser->problem_mark.line + 1;
	/* For bytes that are not text, libyaml gives only the offset. */
	for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
		reader->here.line += i < reader->text->length && reader->text->data[i] == '\n';
	yaml_error(&reader->here, reader->error, "not valid YAML: %s", parser->problem);
	if (parser->context != NULL)
		buffer_printf(reader->error, " (%s from line %zu)", parser->context,
			      parser->context_mark.line + 1);
	if (is_indented_with_tab(reader->text, reader->here.line))
		buffer_add(reader->error, "; indent with spaces, not tabs");
	return -1;
}

/* libyaml takes quadratic time over %TAG directives, all within one call. It has two of its own. */
static bool has_tag_directives(const struct reader *reader)
{
	const yaml_event_t *event = &reader->event;

	return reader->parser.tag_directives.top - reader->parser.tag_directives.start > 2 ||
	       (event->type == YAML_DOCUMENT_START_EVENT &&
		event->data.document_start.tag_directives.start != NULL);
}

static int feed_parser(void *context, unsigned char *bytes, size_t size, size_t *length)
{
	struct reader *reader = context;

	*length = MIN(size, reader->text->length - reader->offset);
	memcpy(bytes, buffer_text(reader->text) + reader->offset, *length);
	reader->offset += *length;
	return !has_tag_directives(reader);
}

static int advance(struct reader *reader)
{
	bool parsed;

	yaml_event_delete(&reader->event);
	parsed = yaml_parser_parse(&reader->parser, &reader->event);
	reader->here.line = reader->event.start_mark.line + 1;
	if (has_tag_directives(reader))
		return yaml_error(&reader->here, reader->error, "%%TAG is not supported");
	return parsed ? 0 : syntax_error(reader);
}

static struct yaml_node *fail(struct reader *reader, const struct yaml_node *at, const char *why)
{
	yaml_error(at, reader->error, "%s", why);
	return NULL;
}

static struct yaml_node *read_scalar(struct reader *reader)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	bool null = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
		    (*text == '\0' || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);

	if (strlen(text) != reader->event.data.scalar.length)
		return fail(reader, &reader->here, "a value cannot hold a NUL character");
	return yaml_docs_new_node(reader->docs, null ? YAML_NULL : YAML_SCALAR, text,
				  &reader->here);
}

/* Earlier documents count too, since many small ones cost as much as one large one. */
static int check_size(struct reader *reader, const struct yaml_node *node)
{
	const struct yaml_docs *docs = reader->docs;

	if (docs->documents.weight + node->weight > WEIGHT_LIMIT ||
	    docs->merged_weight > WEIGHT_LIMIT)
		return yaml_error(node, reader->error, "expands to more than %d values",
				  WEIGHT_LIMIT);
	if (docs->documents.bytes + node->bytes > BYTE_LIMIT || docs->merged_bytes > BYTE_LIMIT)
		return yaml_error(node, reader->error, "expands to more than 16 MiB");
	if (node->count > MEMBER_LIMIT)
		return yaml_error(node, reader->error, "has more than %d entries", MEMBER_LIMIT);
	return 0;
}

static int add_member(struct reader *reader, struct collection *parent, struct yaml_node *key,
		      struct yaml_node *value)
{
	if (key != NULL)
		dict_put(&parent->keys, key->text, value);
	yaml_add(parent->node, key, value);
	return check_size(reader, parent->node);
}

static int merge(struct reader *reader, struct collection *map, const struct yaml_node *source)
{
	if (source->kind != YAML_MAP && source->kind != YAML_LIST)
		return yaml_error(source, reader->error, "<< takes a map or a list of maps");
	for (size_t i = 0; i < source->count; i++) {
		const struct yaml_member *member = &source->members[i];

		if (source->kind == YAML_LIST) {
			if (merge(reader, map, member->value) < 0)
				return -1;
		} else if (dict_get(&map->keys, member->key->text) == NULL &&
			   add_member(reader, map, member->key, member->value) < 0) {
			return -1;
		}
	}
	return 0;
}

static struct yaml_node *read_node(struct reader *reader, int depth);

static int read_member(struct reader *reader, struct collection *parent, int depth)
{
	struct yaml_node *key = NULL, *value;

	if (parent->node->kind == YAML_MAP) {
		key = read_node(reader, depth);
		if (key == NULL || advance(reader) < 0)
			return -1;
		if (key->text == NULL)
			return yaml_error(key, reader->error, "a key must be a plain word");
		if (dict_get(&parent->keys, key->text) != NULL)
			return yaml_error(key, reader->error, "%s is given twice", key->text);
	}
	value = read_node(reader, depth);
	if (value == NULL)
		return -1;
	if (key == NULL || strcmp(key->text, "<<") != 0)
		return add_member(reader, parent, key, value);
	yaml_add(&parent->merges, key, value);
	reader->docs->merged_weight += value->weight;
	reader->docs->merged_bytes += value->bytes;
	return check_size(reader, parent->node);
}

static struct yaml_node *read_collection(struct reader *reader, enum yaml_kind kind, int depth)
{
	struct yaml_node *node = yaml_docs_new_node(reader->docs, kind, NULL, &reader->here);
	struct collection collection = {.node = node, .merges.kind = YAML_LIST};
	int result;

	while ((result = advance(reader)) == 0 && reader->event.type != YAML_MAPPING_END_EVENT &&
	       reader->event.type != YAML_SEQUENCE_END_EVENT)
		if ((result = read_member(reader, &collection, depth + 1)) < 0)
			break;
	if (result == 0)
		result = merge(reader, &collection, &collection.merges);
	free(collection.merges.members);
	dict_free(&collection.keys);
	return result == 0 ? node : NULL;
}

/* An anchor is known only once its node has been read, so no node can contain itself. */
static struct yaml_node *read_node(struct reader *reader, int depth)
{
	const yaml_event_t *event = &reader->event;
	/* In the union, the struct of every kind of node starts with its anchor. */
	AUTO_FREE char *anchor = string_copy((const char *)event->data.alias.anchor);
	struct yaml_node *node =
		event->type == YAML_ALIAS_EVENT ? dict_get(&reader->anchors, anchor) : NULL;

	if (depth + (node != NULL ? node->height : 0) > DEPTH_LIMIT)
		return fail(reader, &reader->here, "nested more than 64 levels deep");
	if (event->type == YAML_ALIAS_EVENT) {
		if (node == NULL)
			yaml_error(&reader->here, reader->error, "there is no anchor &%s above",
				   anchor);
		return node;
	}
	if (event->type == YAML_SCALAR_EVENT)
		node = read_scalar(reader);
	else
		node = read_collection(
			reader, event->type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST,
			depth);
	if (node == NULL || anchor == NULL)
		return node;
	if (reader->anchor_count++ == MEMBER_LIMIT)
		return fail(reader, node, "more than 5000 anchors");
	dict_put(&reader->anchors, anchor, node);
	return node;
}

static int read_stream(struct reader *reader)
{
	while (advance(reader) == 0) {
		struct yaml_node *document;

		if (reader->event.type == YAML_STREAM_END_EVENT)
			return 0;
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (advance(reader) < 0 || (document = read_node(reader, 0)) == NULL ||
		    check_size(reader, document) < 0)
			break;
		if (reader->docs->documents.count == MEMBER_LIMIT)
			return yaml_error(document, reader->error, "more than %d documents",
					  MEMBER_LIMIT);
		yaml_add(&reader->docs->documents, NULL, document);
	}
	return -1;
}

int yaml_docs_parse(struct yaml_docs *docs, const char *file, const struct buffer *text,
		    struct buffer *error)
{
	struct reader reader = {.text = text, .docs = docs, .error = error};
	int result;

	if (text->length > YAML_FILE_LIMIT)
		return buffer_line(error, "%s: larger than the limit of 1 MiB", file);
	if (!yaml_parser_initialize(&reader.parser))
		return buffer_line(error, "%s: out of memory", file);
	reader.here.file = yaml_docs_new_node(docs, YAML_SCALAR, file, &reader.here)->text;
	yaml_parser_set_input(&reader.parser, feed_parser, &reader);
	result = read_stream(&reader);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	dict_free(&reader.anchors);
	return result;
}

bool yaml_is_file_name(const char *name)
{
	const char *ending = strrchr(name, '.');

	return ending != NULL &&
	       (strcasecmp(ending, ".yaml") == 0 || strcasecmp(ending, ".yml") == 0);
}

int yaml_docs_parse_directory(struct yaml_docs *docs, const char *directory,
			      bool (*reads)(const char *name), struct buffer *error)
{
	AUTO_LIST struct list names = {0};

	if (tree_list(directory, &names) < 0)
		return buffer_line(error, "cannot read %s: %m", directory);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(directory, names.items[i]);
		AUTO_BUFFER struct buffer text = {0};

		if (!reads(names.items[i]))
			continue;
		if (file_read(path, &text) < 0)
			return buffer_line(error, "cannot read %s: %m", path);
		if (yaml_docs_parse(docs, names.items[i], &text, error) < 0)
			return -1;
	}
	return 0;
}
