/* YAML documents as trees that remember where each node was written. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

enum { YAML_FILE_LIMIT = 1 << 20 };

enum yaml_kind { YAML_NULL, YAML_SCALAR, YAML_LIST, YAML_MAP };

/* Aliases share nodes, and merge keys are already applied. */
struct yaml_node {
	enum yaml_kind kind;
	char *text;
	struct yaml_member {
		struct yaml_node *key; /* NULL in a list */
		struct yaml_node *value;
		bool claimed; /* it is a setting, so decode_entries() skips it */
	} *members;
	size_t count;
	const char *file;
	size_t line;
	uint32_t hash; /* of the text, and equal for texts that text_same_word() matches */
	/* The size of the subtree, with aliases expanded. */
	size_t weight; /* nodes */
	size_t bytes;  /* of text */
	int height;    /* levels below this one */
};

/* Owns every node and file name. Zero-initialise it. */
struct yaml_docs {
	struct yaml_node documents;
	struct yaml_node **nodes;
	size_t count;
	size_t merged_weight, merged_bytes; /* of all the maps that merge keys (<<) have named */
};

#define AUTO_YAML_DOCS __attribute__((cleanup(yaml_docs_free)))

/* Adds the text's documents. On failure, error has "file:line: why". */
int yaml_docs_parse(struct yaml_docs *docs, const char *file, const struct buffer *text,
		    struct buffer *error);
/* Whether a file is named *.yaml or *.yml. */
bool yaml_is_file_name(const char *name);
/* Adds each file below a directory that `reads` takes, in name order. */
int yaml_docs_parse_directory(struct yaml_docs *docs, const char *directory,
			      bool (*reads)(const char *name), struct buffer *error);
/* A new node that counts as written where `near` was. */
struct yaml_node *yaml_docs_new_node(struct yaml_docs *docs, enum yaml_kind kind, const char *text,
				     const struct yaml_node *near);
void yaml_docs_free(struct yaml_docs *docs);

void yaml_add(struct yaml_node *parent, struct yaml_node *key, struct yaml_node *value);
/* These take NULL and give NULL. Keys match as text_same_word() does. A path is "a.b.c". */
struct yaml_node *yaml_get(const struct yaml_node *map, const char *key);
struct yaml_node *yaml_find(const struct yaml_node *map, const char *path);
/* Adds "file:line: message" to error and returns -1. */
int yaml_error(const struct yaml_node *node, struct buffer *error, const char *format, ...)
	PRINTF_LIKE(3);

struct json_object;
/* Scalars become strings. The caller owns the result. */
struct json_object *yaml_to_json(const struct yaml_node *node);
