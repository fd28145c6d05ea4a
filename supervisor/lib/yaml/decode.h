/* Fills in structs from YAML trees, guided by tables of fields. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/dict.h"
#include "lib/base/list.h"
#include "lib/yaml/tree.h"

/* decode.c relies on this order: strings, other single values, lists, and the rest. */
enum field_type {
	FIELD_TEXT,	/* char *, any text */
	FIELD_LINE,	/* char *, one line */
	FIELD_PATH,	/* char *, absolute */
	FIELD_BOOL,	/* bool */
	FIELD_NUMBER,	/* int64_t */
	FIELD_DURATION, /* int64_t, milliseconds */
	FIELD_SECONDS,	/* int64_t, milliseconds; a bare number is seconds */
	FIELD_MODE,	/* int64_t, octal */
	FIELD_CHOICE,	/* an enum: the index in choices */
	FIELD_NAMES,	/* struct list; one string is split at commas and spaces */
	FIELD_LIST,	/* struct list; one string is one item */
	FIELD_COMMAND,	/* struct list; one string is split into words */
	FIELD_PAIRS,	/* struct entries of struct named_value; an overlay adds to it */
	FIELD_STRUCT,	/* a struct, by table */
	FIELD_ENTRIES,	/* struct entries, by table; an overlay adds to it */
};

struct field {
	const char *name;
	enum field_type type;
	size_t offset;
	const char *help;
	const struct table *table;
	const char *const *choices; /* ends with NULL; "" cannot be chosen */
};

struct table {
	const struct field *fields;
	size_t count;
	size_t size;
	const void *defaults; /* a new entry starts as a copy, name included; may be NULL */
};

#define TABLE_OF(type, field_array, default_values)                                                \
	{field_array, COUNT_OF(field_array), sizeof(type), default_values}

/* The first member of every struct in a struct entries. */
struct entry {
	char *name;
	const struct yaml_node *key;  /* where it was last declared; valid while its yaml_docs is */
	const struct yaml_node *node; /* the map of that declaration */
	const char *const *open_keys; /* if not NULL, an overlay may set only these */
};

struct named_value {
	struct entry entry;
	char *value;
};

/* In the order of declaration. Change it only through the functions below. */
struct entries {
	void **items;
	size_t count;
	struct dict by_name;
};

extern const struct table pair_table;

/* Sets the fields that the map gives and leaves the rest, so decoding twice overlays. */
int decode_struct(const struct table *table, const struct yaml_node *map, void *target,
		  struct buffer *error);
/* Sets one field of the struct at `target`. A null value leaves it as it is. */
int decode_field(const struct field *field, const struct yaml_node *value, void *target,
		 struct buffer *error);
/* Takes a map by name, or a list of maps with `name`. */
int decode_entries(const struct table *table, const struct yaml_node *node, struct entries *entries,
		   struct buffer *error);
void *entries_find(const struct entries *entries, const char *name);
/* Returns the entry of that name, after adding it if there is none. */
void *entries_add(const struct table *table, struct entries *entries, const char *name);
/* Where the entry gave this key, or else where it was declared. */
const struct yaml_node *entry_place(const struct entry *entry, const char *key);
/* Adds each pair as "NAME=value", the form of an environment. */
void pairs_format(const struct entries *pairs, struct list *lines);
/* Takes an entry out, for the caller to give to entry_free(). */
void *entries_take(struct entries *entries, size_t index);

/* Frees what the fields hold, not the struct itself. */
void decode_free(const struct table *table, void *target);
void entry_free(const struct table *table, void *entry);
void entries_free(const struct table *table, struct entries *entries);
