/* Reading settings by tables of dotted paths. */
#include "hook/common/settings.h"

#include <string.h>

#include "lib/base/files.h"
#include "lib/protocol/check.h"

#define AT(member) .offset = offsetof(struct settings, member)
static const struct field fields[] = {
	{"munge.deliveryTime", FIELD_SECONDS, AT(munge_delivery_ms)},
	{"compute.removeAfter", FIELD_SECONDS, AT(remove_after_ms)},
	{"compute.autoPartition.enabled", FIELD_BOOL, AT(auto_partition)},
	{"compute.generateTopology", FIELD_BOOL, AT(generate_topology)},
	{"accounting.config.slurmdbdExtraConfig", FIELD_TEXT, AT(slurmdbd_extra)},
};
static const struct settings defaults = {
	.munge_delivery_ms = 90000,
	.remove_after_ms = 3600000,
	.auto_partition = true,
	.generate_topology = true,
};
const struct table settings_table = TABLE_OF(struct settings, fields, &defaults);

static void add_at_path(struct yaml_docs *docs, struct yaml_node *map, const char *path,
			struct yaml_node *value)
{
	AUTO_LIST struct list keys = list_of(path, ".");

	for (size_t i = 0; i < keys.count && map->kind == YAML_MAP; i++) {
		struct yaml_node *child = yaml_get(map, keys.items[i]);

		if (child == NULL) {
			child = i + 1 < keys.count ? yaml_docs_new_node(docs, YAML_MAP, NULL, value)
						   : value;
			yaml_add(map, yaml_docs_new_node(docs, YAML_SCALAR, keys.items[i], value),
				 child);
		}
		map = child;
	}
}

/* The init writes one JSON object whose keys are the dotted paths. The YAML parser reads JSON. */
const struct yaml_node *settings_document(struct yaml_docs *docs, const char *sources)
{
	AUTO_BUFFER struct buffer text = {0};
	struct yaml_node *flat, *nested;

	if (file_read_in(sources, SETTINGS_FILE, &text) < 0 ||
	    yaml_docs_parse(docs, "/config/init", &text, NULL) < 0 || docs->documents.count == 0)
		return NULL;
	flat = docs->documents.members[0].value;
	nested = yaml_docs_new_node(docs, YAML_MAP, NULL, flat);
	for (size_t i = 0; flat->kind == YAML_MAP && i < flat->count; i++)
		add_at_path(docs, nested, flat->members[i].key->text, flat->members[i].value);
	return nested;
}

int settings_decode(const struct yaml_node *document, const struct table *table, void *target,
		    struct buffer *error)
{
	int result = 0;

	if (table->defaults != NULL)
		memcpy(target, table->defaults, table->size);
	for (size_t i = 0; i < table->count; i++) {
		const struct yaml_node *value = yaml_find(document, table->fields[i].name);

		if (value != NULL && decode_field(&table->fields[i], value, target, error) < 0)
			result = -1;
	}
	return result;
}

int settings_read(const char *sources, const struct table *table, void *target,
		  struct buffer *error)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};

	return settings_decode(settings_document(&docs, sources), table, target, error);
}

struct settings settings_load(const char *sources)
{
	struct settings settings;

	settings_read(sources, &settings_table, &settings, NULL);
	return settings;
}

void settings_free(struct settings *settings)
{
	decode_free(&settings_table, settings);
}
