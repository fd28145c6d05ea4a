/* Text to trees. The only user of libyaml. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/yaml/tree.h"

enum { DEPTH_LIMIT = 64, WEIGHT_LIMIT = 200000, MEMBER_LIMIT = 5000, BYTE_LIMIT = 16 << 20 };

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const struct buffer *text;
	struct yaml_docs *docs;
	struct yaml_node here;
	struct yaml_node anchors;
	struct buffer *error;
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

static int advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	if (!yaml_parser_parse(&reader->parser, &reader->event))
		return syntax_error(reader);
	reader->here.line = reader->event.start_mark.line + 1;
	return 0;
}

static struct yaml_node *exact_member(const struct yaml_node *map, const char *key)
{
	for (size_t i = map->count; i-- > 0;)
		if (strcmp(map->members[i].key->text, key) == 0)
			return map->members[i].value;
	return NULL;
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

/* With the documents before it, since many small ones cost as much as one that is large. */
static int check_size(struct reader *reader, const struct yaml_node *node)
{
	const struct yaml_docs *docs = reader->docs;

	if (docs->documents.weight + node->weight > WEIGHT_LIMIT || docs->merged > WEIGHT_LIMIT)
		return yaml_error(node, reader->error, "expands to more than %d values",
				  WEIGHT_LIMIT);
	if (docs->documents.bytes + node->bytes > BYTE_LIMIT)
		return yaml_error(node, reader->error, "expands to more than 16 MiB");
	if (node->count > MEMBER_LIMIT)
		return yaml_error(node, reader->error, "has more than %d entries", MEMBER_LIMIT);
	return 0;
}

static int merge(struct reader *reader, struct yaml_node *map, const struct yaml_node *source)
{
	if (source->kind != YAML_MAP && source->kind != YAML_LIST)
		return yaml_error(source, reader->error, "<< takes a map or a list of maps");
	for (size_t i = 0; i < source->count; i++) {
		const struct yaml_member *member = &source->members[i];

		if (source->kind == YAML_LIST) {
			if (merge(reader, map, member->value) < 0)
				return -1;
		} else if (exact_member(map, member->key->text) == NULL) {
			yaml_add(map, member->key, member->value);
			if (check_size(reader, map) < 0)
				return -1;
		}
	}
	return 0;
}

static struct yaml_node *read_node(struct reader *reader, int depth);

static int read_member(struct reader *reader, struct yaml_node *parent, struct yaml_node *merges,
		       int depth)
{
	struct yaml_node *key = NULL, *value;

	if (parent->kind == YAML_MAP) {
		key = read_node(reader, depth);
		if (key == NULL || advance(reader) < 0)
			return -1;
		if (key->text == NULL)
			return yaml_error(key, reader->error, "a key must be a plain word");
		if (exact_member(parent, key->text) != NULL)
			return yaml_error(key, reader->error, "%s is given twice", key->text);
	}
	value = read_node(reader, depth);
	if (value == NULL)
		return -1;
	if (key != NULL && strcmp(key->text, "<<") == 0) {
		yaml_add(merges, key, value);
		reader->docs->merged += value->weight;
	} else {
		yaml_add(parent, key, value);
	}
	return check_size(reader, parent);
}

static struct yaml_node *read_collection(struct reader *reader, enum yaml_kind kind, int depth)
{
	struct yaml_node *node = yaml_docs_new_node(reader->docs, kind, NULL, &reader->here);
	struct yaml_node merges = {.kind = YAML_LIST};
	int result;

	while ((result = advance(reader)) == 0 && reader->event.type != YAML_MAPPING_END_EVENT &&
	       reader->event.type != YAML_SEQUENCE_END_EVENT)
		if ((result = read_member(reader, node, &merges, depth + 1)) < 0)
			break;
	if (result == 0)
		result = merge(reader, node, &merges);
	free(merges.members);
	return result == 0 ? node : NULL;
}

/* An anchor is known only once its node is whole, so no node can contain itself. */
static struct yaml_node *read_node(struct reader *reader, int depth)
{
	const yaml_event_t *event = &reader->event;
	const yaml_char_t *name = event->type == YAML_ALIAS_EVENT    ? event->data.alias.anchor
				  : event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
				  : event->type == YAML_MAPPING_START_EVENT
					  ? event->data.mapping_start.anchor
					  : event->data.sequence_start.anchor;
	AUTO_FREE char *anchor = string_copy((const char *)name);
	struct yaml_node *node =
		event->type == YAML_ALIAS_EVENT ? exact_member(&reader->anchors, anchor) : NULL;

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
	if (reader->anchors.count == MEMBER_LIMIT)
		return fail(reader, node, "more than 5000 anchors");
	yaml_add(&reader->anchors, yaml_docs_new_node(reader->docs, YAML_SCALAR, anchor, node),
		 node);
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
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)buffer_text(text),
				     text->length);
	result = read_stream(&reader);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	free(reader.anchors.members);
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
