/* Fills in structs from YAML trees. */
#include "lib/yaml/decode.h"

#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#include "lib/base/duration.h"
#include "lib/base/text.h"

static const struct field pair_fields[] = {
	{"value", FIELD_TEXT, offsetof(struct named_value, value), .help = NULL}};
const struct table pair_table = TABLE_OF(struct named_value, pair_fields, NULL);

/* One value, and the struct member that it is decoded into. */
struct slot {
	const struct field *field;
	const struct yaml_node *node;
	void *target;
	struct buffer *error;
};

static int expected(const struct slot *slot, const char *what)
{
	return yaml_error(slot->node, slot->error, "%s must be %s", slot->field->name, what);
}

/* Quotes the value, so it is not for free text, which may be a password. */
static int expected_not(const struct slot *slot, const char *what)
{
	return yaml_error(slot->node, slot->error, "%s must be %s, not \"%s\"", slot->field->name,
			  what, slot->node->text);
}

static int decode_line(const struct slot *slot)
{
	AUTO_FREE char *copy = string_copy(slot->node->text);
	const char *line = text_trim(copy);

	if (strpbrk(line, "\r\n") != NULL)
		return expected(slot, "a single line");
	string_replace(slot->target, *line != '\0' ? line : NULL);
	return 0;
}

static int decode_path(const struct slot *slot)
{
	AUTO_FREE char *path = string_copy(slot->node->text);

	for (size_t length = strlen(path); length > 0 && path[length - 1] == '/';)
		path[--length] = '\0';
	if (path[0] != '/')
		return expected_not(slot, "an absolute path");
	string_replace(slot->target, path);
	return 0;
}

static int decode_duration(const struct slot *slot, int64_t unit_ms, const char *what)
{
	return duration_parse(slot->node->text, unit_ms, slot->target) ? 0
								       : expected_not(slot, what);
}

static int decode_mode(const struct slot *slot)
{
	const char *digits = slot->node->text + (text_starts(slot->node->text, "0o") ? 2 : 0);
	char *end;
	long mode = strtol(digits, &end, 8);

	if (*end != '\0' || mode <= 0 || mode > 0777)
		return expected_not(slot, "an octal file mode such as 0640");
	*(int64_t *)slot->target = mode;
	return 0;
}

static int decode_choice(const struct slot *slot)
{
	AUTO_BUFFER struct buffer known = {0};

	for (int i = 0; slot->field->choices[i] != NULL; i++) {
		const char *choice = slot->field->choices[i];

		if (*choice == '\0')
			continue;
		if (text_same_word(choice, slot->node->text)) {
			*(int *)slot->target = i;
			return 0;
		}
		buffer_printf(&known, "%s%s", known.length > 0 ? " or " : "", choice);
	}
	return expected_not(slot, buffer_text(&known));
}

/* Quotes work as in a shell. What a shell would expand or run is refused, as no shell sees it. */
static int split_command(const struct slot *slot)
{
	AUTO_FREE char *copy = string_copy(slot->node->text);
	const char *line = text_trim(copy);
	wordexp_t words;

	if (strpbrk(line, "$`*?[~") != NULL || wordexp(line, &words, WRDE_NOCMD) != 0)
		return expected(slot, "a list of words: no shell reads it (a script has one)");
	for (size_t i = 0; i < words.we_wordc; i++)
		list_add(slot->target, words.we_wordv[i]);
	wordfree(&words);
	return 0;
}

static int decode_list(const struct slot *slot)
{
	const struct yaml_node *node = slot->node;

	list_free(slot->target);
	if (node->kind == YAML_MAP)
		return expected(slot, "a list");
	if (node->kind == YAML_SCALAR && slot->field->type == FIELD_COMMAND)
		return split_command(slot);
	if (node->kind == YAML_SCALAR && slot->field->type == FIELD_NAMES)
		list_split(slot->target, node->text, ", \t\n");
	else if (node->kind == YAML_SCALAR)
		list_add(slot->target, node->text);
	for (size_t i = 0; i < node->count; i++) {
		const struct yaml_node *item = node->members[i].value;

		if (item->text == NULL)
			return yaml_error(item, slot->error,
					  "each item of %s must be plain text; quote it if it "
					  "holds \": \" or brackets",
					  slot->field->name);
		list_add(slot->target, item->text);
	}
	return 0;
}

/* A map, a list of {name, value} as in Kubernetes, or a list of NAME=value as in Compose. */
static int decode_pairs(const struct slot *slot)
{
	if (slot->node->kind == YAML_SCALAR)
		return expected(slot, "a map of names to plain values");
	for (size_t i = 0; i < slot->node->count; i++) {
		const struct yaml_node *key = slot->node->members[i].key;
		const struct yaml_node *value = slot->node->members[i].value;
		const char *equals =
			key == NULL && value->text != NULL ? strchr(value->text, '=') : NULL;
		AUTO_FREE char *name = NULL;
		struct named_value *pair;

		/* Kubernetes has put such a variable into the container's environment already. */
		if (key == NULL && yaml_get(value, "valueFrom") != NULL)
			continue;
		if (equals != NULL) {
			key = value;
		} else if (key == NULL) {
			key = yaml_get(value, "name");
			value = yaml_get(value, "value");
		}
		if (key != NULL && key->kind == YAML_SCALAR)
			name = string_copy_part(key->text, strcspn(key->text, "="));
		if (name == NULL || *name == '\0' || value == NULL || value->text == NULL ||
		    (equals == NULL && strcmp(name, key->text) != 0))
			return expected(slot, "a map of names to plain values");
		pair = entries_add(&pair_table, slot->target, name);
		pair->entry.key = key;
		string_replace(&pair->value, equals != NULL		? equals + 1
					     : value->kind == YAML_NULL ? ""
									: value->text);
	}
	return 0;
}

void pairs_format(const struct entries *pairs, struct list *lines)
{
	FOR_EACH(const struct named_value, pair, pairs)
		list_adopt(lines, string_format("%s=%s", pair->entry.name, pair->value));
}

int decode_field(const struct field *field, const struct yaml_node *value, void *target,
		 struct buffer *error)
{
	void *member = (char *)target + field->offset;
	const struct slot slot = {field, value, member, error};

	if (value->kind == YAML_NULL)
		return 0;
	if (field->type <= FIELD_CHOICE && value->kind != YAML_SCALAR)
		return expected(&slot, "a single value");
	switch (field->type) {
	case FIELD_TEXT:
		string_replace(member, value->text);
		break;
	case FIELD_LINE:
		return decode_line(&slot);
	case FIELD_PATH:
		return decode_path(&slot);
	case FIELD_BOOL:
		return text_boolean(value->text, member) ? 0 : expected_not(&slot, "true or false");
	case FIELD_NUMBER:
		return text_number(value->text, member) ? 0 : expected_not(&slot, "a whole number");
	case FIELD_DURATION:
		return decode_duration(&slot, 1, "milliseconds or a duration such as 30s");
	case FIELD_SECONDS:
		return decode_duration(&slot, 1000, "a duration such as 90s");
	case FIELD_MODE:
		return decode_mode(&slot);
	case FIELD_CHOICE:
		return decode_choice(&slot);
	case FIELD_NAMES:
	case FIELD_LIST:
	case FIELD_COMMAND:
		return decode_list(&slot);
	case FIELD_PAIRS:
		return decode_pairs(&slot);
	case FIELD_STRUCT:
		return value->kind == YAML_MAP ? decode_struct(field->table, value, member, error)
					       : expected(&slot, "a map");
	case FIELD_ENTRIES:
		return decode_entries(field->table, value, member, error);
	}
	return 0;
}

static int check_open(const struct entry *entry, const char *name, const struct yaml_node *value,
		      struct buffer *error)
{
	AUTO_BUFFER struct buffer open = {0};

	if (entry == NULL || entry->open_keys == NULL || value->kind == YAML_NULL)
		return 0;
	for (const char *const *key = entry->open_keys; *key != NULL; key++) {
		if (strcmp(*key, name) == 0)
			return 0;
		buffer_printf(&open, "%s%s", open.length > 0 ? ", " : "", *key);
	}
	return yaml_error(value, error, "%s: %s cannot be changed; only these can: %s", entry->name,
			  name, open.data);
}

/* `entry` is the target itself if that is an entry, and otherwise NULL. */
static int decode_member(const struct table *table, const struct yaml_member *member,
			 const struct entry *entry, void *target, struct buffer *error)
{
	struct nearest nearest = {.typo = member->key->text};

	for (size_t i = 0; i < table->count; i++) {
		if (!text_same_word(table->fields[i].name, member->key->text))
			continue;
		if (check_open(entry, table->fields[i].name, member->value, error) < 0)
			return -1;
		return decode_field(&table->fields[i], member->value, target, error);
	}
	for (size_t i = 0; i < table->count; i++)
		nearest_offer(&nearest, table->fields[i].name);
	yaml_error(member->key, error, "unknown key %s", member->key->text);
	return nearest_suggest(&nearest, error);
}

int decode_struct(const struct table *table, const struct yaml_node *map, void *target,
		  struct buffer *error)
{
	if (map->kind != YAML_MAP && map->kind != YAML_NULL)
		return yaml_error(map, error, "expected a map of settings here");
	for (size_t i = 0; i < map->count; i++)
		if (decode_member(table, &map->members[i], NULL, target, error) < 0)
			return -1;
	return 0;
}

void *entries_find(const struct entries *entries, const char *name)
{
	return dict_get(&entries->by_name, name);
}

void *entries_add(const struct table *table, struct entries *entries, const char *name)
{
	struct entry *entry = entries_find(entries, name);

	if (entry != NULL)
		return entry;
	entry = memory_zeroed(table->size);
	if (table->defaults != NULL)
		memcpy(entry, table->defaults, table->size);
	entry->name = string_copy(name);
	*ARRAY_PUSH(entries->items, entries->count) = entry;
	dict_put(&entries->by_name, name, entry);
	return entry;
}

int decode_entries(const struct table *table, const struct yaml_node *node, struct entries *entries,
		   struct buffer *error)
{
	if (node->kind == YAML_SCALAR)
		return yaml_error(node, error, "expected a map of named entries here");
	for (size_t i = 0; i < node->count; i++) {
		const struct yaml_node *map = node->members[i].value;
		const struct yaml_node *key =
			node->kind == YAML_MAP ? node->members[i].key : yaml_get(map, "name");
		const char *name = table->defaults != NULL
					   ? ((const struct entry *)table->defaults)->name
					   : NULL;
		struct entry *entry;

		if (node->members[i].claimed || map->kind == YAML_NULL)
			continue;
		if (key != NULL && key->kind == YAML_SCALAR)
			name = key->text;
		if (name == NULL)
			return yaml_error(map, error, "an entry in this list needs a name");
		key = key != NULL ? key : map;
		if (map->kind != YAML_MAP)
			return yaml_error(key, error, "%s must be a map of settings", name);
		entry = entries_add(table, entries, name);
		entry->key = key;
		entry->node = map;
		for (size_t j = 0; j < map->count; j++)
			if (!text_same_word(map->members[j].key->text, "name") &&
			    decode_member(table, &map->members[j], entry, entry, error) < 0)
				return -1;
	}
	return 0;
}

void *entries_take(struct entries *entries, size_t index)
{
	struct entry *entry = entries->items[index];

	dict_put(&entries->by_name, entry->name, NULL);
	memmove(&entries->items[index], &entries->items[index + 1],
		(--entries->count - index) * sizeof(void *));
	return entry;
}

void decode_free(const struct table *table, void *target)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct field *field = &table->fields[i];
		void *value = (char *)target + field->offset;

		if (field->type <= FIELD_PATH)
			string_replace(value, NULL);
		else if (field->type >= FIELD_NAMES && field->type <= FIELD_COMMAND)
			list_free(value);
		else if (field->type == FIELD_STRUCT)
			decode_free(field->table, value);
		else if (field->type == FIELD_PAIRS || field->type == FIELD_ENTRIES)
			entries_free(field->table, value);
	}
}

void entry_free(const struct table *table, void *entry)
{
	decode_free(table, entry);
	free(((struct entry *)entry)->name);
	free(entry);
}

void entries_free(const struct table *table, struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		entry_free(table, entries->items[i]);
	free(entries->items);
	dict_free(&entries->by_name);
	*entries = (struct entries){0};
}

const struct yaml_node *entry_place(const struct entry *entry, const char *key)
{
	const struct yaml_node *value = yaml_get(entry->node, key);

	return value != NULL ? value : entry->key;
}
