/* YAML documents as trees that remember where each node was written. */
#pragma once

#include "lib/base/buffer.h"

enum { FOREST_FILE_LIMIT = 1 << 20 };

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

/* Aliases share nodes, and merge keys are already applied. */
struct node {
	enum node_kind kind;
	char *text;
	struct member {
		struct node *key; /* NULL in a list */
		struct node *value;
		bool claimed; /* read by someone else: it is no entry */
	} *members;
	size_t count;
	const char *file;
	size_t line;
	/* Here and below, with aliases expanded. */
	size_t weight; /* nodes */
	size_t bytes;  /* of text */
	int height;    /* levels below this one */
};

/* Owns every node and file name. Zero-initialise it. */
struct forest {
	struct node documents;
	struct node **nodes;
	size_t count;
	size_t merged; /* the weight of all that << has gone through */
};

#define AUTO_FOREST __attribute__((cleanup(forest_free)))

/* Adds the text's documents. On failure, error has "file:line: why". */
int forest_parse(struct forest *forest, const char *file, const struct buffer *text,
		 struct buffer *error);
/* Whether a file is named *.yaml or *.yml. */
bool forest_reads(const char *name);
/* Adds each file below a directory that `reads` takes, in name order. */
int forest_parse_directory(struct forest *forest, const char *directory,
			   bool (*reads)(const char *name), struct buffer *error);
/* A new node that counts as written where `near` was. */
struct node *forest_add(struct forest *forest, enum node_kind kind, const char *text,
			const struct node *near);
void forest_free(struct forest *forest);

void node_add(struct node *parent, struct node *key, struct node *value);
/* These take NULL and give NULL. Keys match as text_same_word() does. A path is "a.b.c". */
struct node *node_get(const struct node *map, const char *key);
struct node *node_find(const struct node *map, const char *path);
/* Adds "file:line: message" to error and returns -1. */
int node_error(const struct node *node, struct buffer *error, const char *format, ...)
	PRINTF_LIKE(3);

struct json_object;
/* Scalars become strings. The caller owns the result. */
struct json_object *node_to_json(const struct node *node);
