/* Reads the built-in declarations, and then the user's over them, into a spec. */
#include <json-c/json.h>
#include <string.h>

#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"

enum {
	ENTRY_LIMIT = 500,
	IGNORED_LIMIT = 100, /* unknown sections that the log names */
	TYPO_LIMIT = 1000,   /* unknown sections that are compared with ours, which is slow */
	SETTING_LIMIT = 200, /* paths in the `settings` of all watches */
	SETTING_PATH_LIMIT = 255,
	SETTING_WEIGHT_LIMIT = 200000,
	SETTING_BYTE_LIMIT = 16 << 20,
};

/* The keys of the init watch that cannot keep it from applying the next edit. */
static const char *const init_open_keys[] = {"secret",	"secretWords", "files",
					     "persist", "timeout",     "interval",
					     "rescan",	"description", NULL};

/* Another name, such as Helm's munge.args, for a key of a built-in entry. */
struct alias {
	struct entry entry;
	struct list to; /* the path of that key; if empty, the setting is accepted and ignored */
	char *unit;	/* of a bare number */
	bool port;	/* the value must be a port number, even if that key takes any text */
};

static const struct field alias_fields[] = {
	{"to", FIELD_LIST, offsetof(struct alias, to), .help = NULL},
	{"unit", FIELD_LINE, offsetof(struct alias, unit), .help = NULL},
	{"port", FIELD_BOOL, offsetof(struct alias, port), .help = NULL},
};
static const struct table alias_table = TABLE_OF(struct alias, alias_fields, NULL);

struct loader {
	struct spec *spec;
	const char *role;
	struct yaml_docs docs;
	struct entries aliases;
	struct list paths;   /* every dotted path that means something to us */
	struct dict foreign; /* entries in other roles' sections */
	struct list ignored;
	size_t unknown_keys;
	size_t setting_count, setting_weight, setting_bytes;
	struct buffer *error;
};

/* Whether the path lies in the section of a role that is not ours. */
static bool is_for_another_role(const struct loader *loader, const char *path)
{
	AUTO_FREE char *head = string_copy_part(path, strcspn(path, "."));

	return list_has(&loader->spec->roles, head) && strcmp(head, loader->role) != 0;
}

static void note_names(struct loader *loader, const struct yaml_node *entries)
{
	for (size_t i = 0; entries != NULL && i < entries->count; i++) {
		const struct yaml_member *member = &entries->members[i];
		const struct yaml_node *name =
			member->key != NULL ? member->key : yaml_get(member->value, "name");

		if (name != NULL && name->text != NULL)
			dict_put(&loader->foreign, name->text, "");
	}
}

static int load_entries(struct loader *loader, const struct table *table,
			const struct yaml_node *node, struct entries *entries)
{
	if (node != NULL && decode_entries(table, node, entries, loader->error) < 0)
		return -1;
	if (node != NULL && entries->count > ENTRY_LIMIT)
		return yaml_error(node, loader->error, "more than %d services or watches",
				  ENTRY_LIMIT);
	return 0;
}

static int load_section(struct loader *loader, const struct yaml_node *section)
{
	if (load_entries(loader, &service_table, yaml_get(section, "s6"), &loader->spec->services) <
	    0)
		return -1;
	return load_entries(loader, &watch_table, yaml_get(section, "watch"),
			    &loader->spec->watches);
}

static int load_document(struct loader *loader, const struct yaml_node *document)
{
	FOR_EACH(const char, role, &loader->spec->roles) {
		if (strcmp(role, loader->role) != 0) {
			note_names(loader, yaml_get(yaml_get(document, role), "s6"));
			note_names(loader, yaml_get(yaml_get(document, role), "watch"));
		}
	}
	if (load_section(loader, document) < 0)
		return -1;
	return load_section(loader, yaml_get(document, loader->role));
}

static bool is_port(const struct yaml_node *value)
{
	int64_t number;

	return value->kind == YAML_SCALAR && text_number(value->text, &number) && number > 0 &&
	       number <= UINT16_MAX;
}

/* Builds the document that the user would have written without the alias, and loads that. */
static int load_alias(struct loader *loader, const struct alias *alias, struct yaml_node *value)
{
	int64_t number;

	if (alias->port && value->kind == YAML_NULL)
		return 0;
	if (alias->port && !is_port(value))
		return yaml_error(value, loader->error, "%s must be a port number, from 1 to 65535",
				  alias->entry.name);
	if (alias->unit != NULL && text_number(value->text, &number)) {
		AUTO_FREE char *text = string_format("%s%s", value->text, alias->unit);

		value = yaml_docs_new_node(&loader->docs, YAML_SCALAR, text, value);
	}
	for (size_t i = alias->to.count; i-- > 0;) {
		struct yaml_node *map = yaml_docs_new_node(&loader->docs, YAML_MAP, NULL, value);

		yaml_add(map,
			 yaml_docs_new_node(&loader->docs, YAML_SCALAR, alias->to.items[i], value),
			 value);
		value = map;
	}
	if (alias->to.count == 0 || is_for_another_role(loader, alias->entry.name))
		return 0;
	return load_section(loader, value);
}

/* Marks a setting, so that controller.watch.interval is not taken for a watch named interval. */
static void claim(const struct yaml_node *document, const char *path)
{
	const char *dot = strrchr(path, '.');
	AUTO_FREE char *above = string_copy_part(path, dot != NULL ? (size_t)(dot - path) : 0);
	const struct yaml_node *map = yaml_find(document, above);

	for (size_t i = 0; map != NULL && map->kind == YAML_MAP && i < map->count; i++)
		map->members[i].claimed |= text_same_word(map->members[i].key->text, dot + 1);
}

/* The keys that we know right below a dotted prefix. */
static void known_keys(const struct loader *loader, const char *prefix, struct list *keys)
{
	FOR_EACH(const char, path, &loader->paths) {
		if (text_starts(path, prefix)) {
			path += strlen(prefix);
			list_adopt(keys, string_copy_part(path, strcspn(path, ".")));
		}
	}
	list_sort_unique(keys);
}

/* A whole Helm values file may be mounted, so an unknown key is only logged. One that is spelled
 * nearly like a known key is rejected as a typo. */
static int check_keys(struct loader *loader, const struct yaml_node *map, const char *prefix)
{
	AUTO_LIST struct list keys = {0};

	if (map->kind == YAML_NULL)
		return 0;
	if (map->kind != YAML_MAP)
		return yaml_error(map, loader->error, "expected a map with keys such as s6 here");
	known_keys(loader, prefix, &keys);
	for (size_t i = 0; i < map->count; i++) {
		const struct yaml_node *key = map->members[i].key;
		struct nearest nearest = {.typo = key->text};
		const char *known = NULL;
		AUTO_FREE char *path = NULL;
		AUTO_FREE char *deeper = NULL;

		for (size_t j = 0; known == NULL && j < keys.count; j++)
			if (text_same_word(keys.items[j], key->text))
				known = keys.items[j];
		if (known == NULL && loader->unknown_keys++ >= TYPO_LIMIT)
			continue;
		for (size_t j = 0; known == NULL && j < keys.count; j++)
			nearest_offer(&nearest, keys.items[j]);
		path = string_format("%s%s", prefix, known != NULL ? known : key->text);
		deeper = string_format("%s.", path);
		if (nearest.best != NULL) {
			yaml_error(key, loader->error, "unknown key %s", key->text);
			return nearest_suggest(&nearest, loader->error);
		}
		if (known == NULL && !is_for_another_role(loader, path) &&
		    loader->ignored.count < IGNORED_LIMIT)
			list_add_once(&loader->ignored, path);
		else if (known != NULL && !list_has(&loader->paths, path) &&
			 check_keys(loader, map->members[i].value, deeper) < 0)
			return -1;
	}
	return 0;
}

static int load_user_document(struct loader *loader, const struct yaml_node *document)
{
	if (check_keys(loader, document, "") < 0)
		return -1;
	FOR_EACH(const struct alias, alias, &loader->aliases) {
		struct yaml_node *value = yaml_find(document, alias->entry.name);

		if (value != NULL && load_alias(loader, alias, value) < 0)
			return -1;
		claim(document, alias->entry.name);
	}
	return load_document(loader, document);
}

static void collect_paths(struct loader *loader)
{
	const struct spec *spec = loader->spec;

	list_add(&loader->paths, "s6");
	list_add(&loader->paths, "watch");
	for (size_t i = 0; i < spec->roles.count; i++) {
		list_adopt(&loader->paths, string_format("%s.s6", spec->roles.items[i]));
		list_adopt(&loader->paths, string_format("%s.watch", spec->roles.items[i]));
	}
	FOR_EACH(const struct entry, alias, &loader->aliases)
		list_add(&loader->paths, alias->name);
	FOR_EACH(const struct watch_spec, watch, &spec->watches)
		list_extend(&loader->paths, &watch->settings);
}

static int load_built_ins(struct loader *loader)
{
	AUTO_FREE char *directory = paths_installed("share/slurm-init/services");
	const struct yaml_node *documents = &loader->docs.documents;
	struct spec *spec = loader->spec;

	if (yaml_docs_parse_directory(&loader->docs, directory, yaml_is_file_name, loader->error) <
	    0)
		return -1;
	for (size_t i = 0; i < documents->count; i++) {
		const struct yaml_node *roles = yaml_get(documents->members[i].value, "roles");
		const struct yaml_node *aliases = yaml_get(documents->members[i].value, "aliases");

		for (size_t j = 0; roles != NULL && j < roles->count; j++)
			list_add(&spec->roles, roles->members[j].value->text);
		if (aliases != NULL &&
		    decode_entries(&alias_table, aliases, &loader->aliases, loader->error) < 0)
			return -1;
	}
	for (size_t i = 0; loader->role != NULL && i < documents->count; i++)
		if (load_document(loader, documents->members[i].value) < 0)
			return -1;
	FOR_EACH(struct service_spec, service, &spec->services)
		service->built_in = true;
	FOR_EACH(struct watch_spec, watch, &spec->watches) {
		watch->built_in = true;
		watch->entry.open_keys = watch->declarations ? init_open_keys : NULL;
	}
	collect_paths(loader);
	return 0;
}

/* Where several documents give one setting, maps are merged, and otherwise the last one counts. */
static void overlay(struct json_object *object, const char *key, const struct yaml_node *value)
{
	struct json_object *earlier = json_object_object_get(object, key);

	if (value->kind != YAML_MAP || !json_object_is_type(earlier, json_type_object)) {
		json_object_object_add(object, key, yaml_to_json(value));
		return;
	}
	for (size_t i = 0; i < value->count; i++)
		overlay(earlier, value->members[i].key->text, value->members[i].value);
}

/* Many watches may name one large value, so the limits count it each time. */
static int gather_setting(struct loader *loader, size_t first, const struct watch_spec *watch,
			  const char *path, struct json_object *values)
{
	const struct yaml_node *documents = &loader->docs.documents;

	if (++loader->setting_count > SETTING_LIMIT || strlen(path) > SETTING_PATH_LIMIT)
		return yaml_error(watch->entry.key, loader->error,
				  "more than 200 settings in all watches, or one of more than 255 "
				  "characters");
	/* Only a watch with a single role may read a setting from another role's section. */
	if (watch->targets.count != 1 && is_for_another_role(loader, path))
		return 0;
	for (size_t i = first; i < documents->count; i++) {
		const struct yaml_node *value = yaml_find(documents->members[i].value, path);

		if (value == NULL || value->kind == YAML_NULL)
			continue;
		loader->setting_weight += value->weight;
		loader->setting_bytes += value->bytes;
		if (loader->setting_weight > SETTING_WEIGHT_LIMIT ||
		    loader->setting_bytes > SETTING_BYTE_LIMIT)
			return yaml_error(value, loader->error,
					  "the settings of all watches have more than 200000 "
					  "values or 16 MiB");
		overlay(values, path, value);
	}
	return 0;
}

static int gather_settings(struct loader *loader, size_t first, struct watch_spec *watch)
{
	struct json_object *values = json_object_new_object();
	int result = 0;

	for (size_t i = 0; result == 0 && i < watch->settings.count; i++)
		result = gather_setting(loader, first, watch, watch->settings.items[i], values);
	if (result == 0 && json_object_object_length(values) > 0)
		watch->settings_json = string_format(
			"%s\n",
			json_object_to_json_string_ext(
				values, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(values);
	/* The check reads them as a YAML file, and would treat one that is too large as empty. */
	if (watch->settings_json != NULL && strlen(watch->settings_json) > YAML_FILE_LIMIT)
		return buffer_line(
			loader->error,
			"the settings for the watch %s are larger than the limit of 1 MiB",
			watch->entry.name);
	return result;
}

static int load_users(struct loader *loader, const char *directory)
{
	const struct yaml_node *documents = &loader->docs.documents;
	size_t first = documents->count;

	if (yaml_docs_parse_directory(&loader->docs, directory, yaml_is_file_name, loader->error) <
	    0)
		return -1;
	for (size_t i = first; i < documents->count; i++)
		if (load_user_document(loader, documents->members[i].value) < 0)
			return -1;
	FOR_EACH(struct watch_spec, watch, &loader->spec->watches)
		if (gather_settings(loader, first, watch) < 0)
			return -1;
	if (loader->ignored.count > 0) {
		AUTO_FREE char *names = list_join(&loader->ignored, ", ");

		list_adopt(
			&loader->spec->notices,
			string_format("ignoring sections that are not for slurm-init: %s", names));
	}
	return 0;
}

int spec_load(struct spec *spec, const char *role, const char *user_directory, struct buffer *error)
{
	struct loader loader = {.spec = spec, .role = role, .error = error};
	int result = load_built_ins(&loader);

	if (result == 0 && role != NULL && !list_has(&spec->roles, role)) {
		AUTO_FREE char *roles = list_join(&spec->roles, ", ");

		result = buffer_line(error, "there is no role %s; the roles are %s", role, roles);
	}
	if (result == 0 && user_directory != NULL)
		result = load_users(&loader, user_directory);
	if (result == 0 && role != NULL)
		result = spec_resolve(spec, role, &loader.foreign, error);
	yaml_docs_free(&loader.docs);
	entries_free(&alias_table, &loader.aliases);
	list_free(&loader.paths);
	dict_free(&loader.foreign);
	list_free(&loader.ignored);
	return result;
}
