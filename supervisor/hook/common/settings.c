/* The settings that a watch hands to its check. */
#include "hook/common/settings.h"

#include "hook/redact.h"
#include "lib/base/files.h"

/* JSON is YAML. */
const struct yaml_node *settings_document(struct yaml_docs *docs, const char *sources)
{
	AUTO_FREE char *file = path_join(sources, SETTINGS_FILE);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (file_read(file, &text) < 0 ||
	    yaml_docs_parse(docs, "/config/init", &text, &ignored) < 0 ||
	    docs->documents.count == 0)
		return NULL;
	return docs->documents.members[0].value;
}

const struct yaml_node *settings_find(const struct yaml_node *document, const char *path)
{
	const struct yaml_node *value = yaml_get(document, path);

	return value != NULL ? value : yaml_find(document, path);
}

static const struct yaml_node *find(struct yaml_docs *docs, const char *sources, const char *path)
{
	return yaml_get(settings_document(docs, sources), path);
}

int settings_read(const char *sources, const char *path, const struct table *table, void *target,
		  struct buffer *error)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	const struct yaml_node *node = find(&docs, sources, path);

	return node != NULL ? decode_struct(table, node, target, error) : 0;
}

char *settings_text(const char *sources, const char *path)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	const struct yaml_node *node = find(&docs, sources, path);

	return node != NULL ? string_copy(node->text) : NULL;
}

void settings_list(const char *sources, const char *path, struct list *items)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	const struct yaml_node *node = find(&docs, sources, path);

	if (node != NULL && node->kind == YAML_SCALAR)
		list_add(items, node->text);
	for (size_t i = 0; node != NULL && i < node->count; i++)
		list_add(items, node->members[i].value->text);
}
