/* The settings that a watch hands to its check. */
#include "hook/common/settings.h"

#include "lib/base/files.h"
#include "hook/stand_in.h"

/* JSON is YAML. */
const struct node *settings_document(struct forest *forest, const char *sources)
{
	AUTO_FREE char *file = path_join(sources, SETTINGS_FILE);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (file_read(file, &text) < 0 ||
	    forest_parse(forest, "/config/init", &text, &ignored) < 0 ||
	    forest->documents.count == 0)
		return NULL;
	return forest->documents.members[0].value;
}

const struct node *settings_find(const struct node *document, const char *path)
{
	const struct node *value = node_get(document, path);

	return value != NULL ? value : node_find(document, path);
}

static const struct node *find(struct forest *forest, const char *sources, const char *path)
{
	return node_get(settings_document(forest, sources), path);
}

int settings_read(const char *sources, const char *path, const struct table *table, void *target,
		  struct buffer *error)
{
	AUTO_FOREST struct forest forest = {0};
	const struct node *node = find(&forest, sources, path);

	return node != NULL ? decode_struct(table, node, target, error) : 0;
}

char *settings_text(const char *sources, const char *path)
{
	AUTO_FOREST struct forest forest = {0};
	const struct node *node = find(&forest, sources, path);

	return node != NULL ? string_copy(node->text) : NULL;
}

void settings_list(const char *sources, const char *path, struct list *items)
{
	AUTO_FOREST struct forest forest = {0};
	const struct node *node = find(&forest, sources, path);

	if (node != NULL && node->kind == NODE_SCALAR)
		list_add(items, node->text);
	for (size_t i = 0; node != NULL && i < node->count; i++)
		list_add(items, node->members[i].value->text);
}
