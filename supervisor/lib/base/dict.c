/* Pointers by name, in the C library's balanced tree. */
#include "lib/base/dict.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/memory.h"

struct item {
	const char *name;
	const void *value;
	char storage[];
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static struct item *find(const struct dict *dict, const char *name)
{
	struct item **found = tfind(&(struct item){.name = name}, &dict->root, compare);

	return found != NULL ? *found : NULL;
}

void *dict_get(const struct dict *dict, const char *name)
{
	const struct item *item = find(dict, name);

	return item != NULL ? (void *)item->value : NULL;
}

void dict_put(struct dict *dict, const char *name, const void *value)
{
	struct item *item = find(dict, name);
	size_t size = strlen(name) + 1;

	if (item == NULL) {
		item = memory_zeroed(sizeof(*item) + size);
		item->name = memcpy(item->storage, name, size);
		if (tsearch(item, &dict->root, compare) == NULL)
			abort();
	}
	item->value = value;
	if (value == NULL) {
		tdelete(item, &dict->root, compare);
		free(item);
	}
}

void dict_free(struct dict *dict)
{
	tdestroy(dict->root, free);
	dict->root = NULL;
}
