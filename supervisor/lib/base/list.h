/* A list that owns its strings. Zero-initialise it. When not empty, items is an argv. */
#pragma once

#include <stdbool.h>

#include "lib/base/memory.h"

struct list {
	char **items;
	size_t count;
};

#define AUTO_LIST __attribute__((cleanup(list_free)))

void list_add(struct list *list, const char *text);
void list_add_once(struct list *list, const char *text);
/* Takes over a string from the heap. */
void list_adopt(struct list *list, char *text);
void list_extend(struct list *list, const struct list *more);
/* Adds the non-empty runs of text between any of the separators. */
void list_split(struct list *list, const char *text, const char *separators);
/* The same as a new list, which the caller frees. A NULL text gives an empty one. */
struct list list_of(const char *text, const char *separators);
void list_remove(struct list *list, size_t index);
bool list_has(const struct list *list, const char *text);
bool list_equal(const struct list *a, const struct list *b);
void list_sort(struct list *list);
void list_sort_unique(struct list *list);
bool list_sorted_has(const struct list *list, const char *text);
/* The caller frees these. The summary names the first few and counts the rest. */
char *list_join(const struct list *list, const char *separator);
char *list_summary(const struct list *list);
void list_free(struct list *list);
