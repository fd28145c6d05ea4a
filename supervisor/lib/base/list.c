/* A list that owns its strings. */
#include "lib/base/list.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/buffer.h"

enum { SUMMARY_ITEMS = 10 };

void list_adopt(struct list *list, char *text)
{
	if (list->items == NULL)
		list->items = memory_zeroed(sizeof(char *));
	list->items = memory_grow(list->items, list->count + 1, sizeof(char *));
	list->items[list->count++] = text;
}

void list_add(struct list *list, const char *text)
{
	list_adopt(list, string_copy(text));
}

void list_add_once(struct list *list, const char *text)
{
	if (!list_has(list, text))
		list_add(list, text);
}

void list_extend(struct list *list, const struct list *more)
{
	for (size_t i = 0; i < more->count; i++)
		list_add(list, more->items[i]);
}

void list_split(struct list *list, const char *text, const char *separators)
{
	for (text += strspn(text, separators); *text != '\0'; text += strspn(text, separators)) {
		size_t length = strcspn(text, separators);

		list_adopt(list, string_copy_part(text, length));
		text += length;
	}
}

struct list list_of(const char *text, const char *separators)
{
	struct list list = {0};

	list_split(&list, text != NULL ? text : "", separators);
	return list;
}

void list_remove(struct list *list, size_t index)
{
	free(list->items[index]);
	memmove(&list->items[index], &list->items[index + 1],
		(list->count - index) * sizeof(char *));
	list->count--;
}

bool list_has(const struct list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

bool list_equal(const struct list *a, const struct list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void list_sort(struct list *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(char *), compare);
}

void list_sort_unique(struct list *list)
{
	size_t kept = 0;

	list_sort(list);
	for (size_t i = 0; i < list->count; i++) {
		char *item = list->items[i];

		list->items[i] = NULL;
		if (kept > 0 && strcmp(list->items[kept - 1], item) == 0)
			free(item);
		else
			list->items[kept++] = item;
	}
	list->count = kept;
}

bool list_sorted_has(const struct list *list, const char *text)
{
	return list->count > 0 &&
	       bsearch(&text, list->items, list->count, sizeof(char *), compare) != NULL;
}

char *list_join(const struct list *list, const char *separator)
{
	struct buffer joined = {0};

	for (size_t i = 0; i < list->count; i++)
		buffer_printf(&joined, "%s%s", i > 0 ? separator : "", list->items[i]);
	return buffer_take(&joined);
}

char *list_summary(const struct list *list)
{
	const struct list first = {list->items, MIN(list->count, SUMMARY_ITEMS)};
	AUTO_FREE char *names = list_join(&first, ", ");

	if (first.count == list->count)
		return string_copy(names);
	return string_format("%s and %zu more", names, list->count - first.count);
}

void list_free(struct list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct list){0};
}
