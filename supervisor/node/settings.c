/* What /config/init and the environment say of this node. */
#include "node/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/record.h"
#include "base/text.h"
#include "hook/settings.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME_RULE "up to 48 letters, digits, '.', '_' and '-'"
#define GROUP_VARIABLE "SLURM_INIT_NODE_GROUP"
#define PATH_VARIABLE "SLURM_INIT_SWITCH_PATH"

enum { NAME_LIMIT = 48, PATH_DEPTH_LIMIT = 8, VALUE_LIMIT = 4096, DEFINITION_LIMIT = 256 };

static bool is_made_of(const char *text, const char *characters)
{
	return text[strspn(text, characters)] == '\0';
}

static bool is_plain_name(const char *text)
{
	return *text != '\0' && strlen(text) <= NAME_LIMIT && is_made_of(text, ALPHANUMERIC "._-");
}

/* A partition named DEFAULT would set the defaults of the others. */
bool node_is_group(const char *text)
{
	return is_plain_name(text) && strcasecmp(text, "DEFAULT") != 0;
}

bool node_is_switch_path(const char *text)
{
	AUTO_LIST struct list switches = {0};
	bool valid = true;

	list_split(&switches, text, "/");
	for (size_t i = 0; i < switches.count; i++)
		valid &= is_plain_name(switches.items[i]);
	return valid && switches.count <= PATH_DEPTH_LIMIT;
}

static bool is_words(const char *text)
{
	return is_made_of(text, ALPHANUMERIC "._-:=/+,");
}

static bool is_weight(const char *text)
{
	int64_t number;

	return text_number(text, &number) && number < UINT32_MAX;
}

static bool is_one_of(const char *text, const char *choices)
{
	AUTO_LIST struct list words = {0};

	list_split(&words, choices, " ");
	for (size_t i = 0; i < words.count; i++)
		if (text_same_word(text, words.items[i]))
			return true;
	return false;
}

static bool is_state(const char *text)
{
	return is_one_of(text, "idle drain drained down fail");
}

static bool is_method(const char *text)
{
	return is_one_of(text, "time partition qos");
}

static bool is_line(const char *text)
{
	return strpbrk(text, "\r\n") == NULL;
}

static bool is_duration(const char *text)
{
	return text_duration(text, 1000, &(int64_t){0});
}

static bool is_boolean(const char *text)
{
	return text_boolean(text, &(bool){false});
}

static const struct key {
	const char *name;
	bool (*is_valid)(const char *text);
	const char *expected;
	const char *usual;
	const char *joint; /* between the items, if it may be a list */
} keys[SETTING_COUNT] = {
	{"group", node_is_group, NAME_RULE, "", NULL},
	{"switchPath", node_is_switch_path, "up to 8 switches, as in spine1/leaf2, each " NAME_RULE,
	 "", "/"},
	{"staticFeatures", is_words, "a list of words", "", ","},
	{"gres", is_words, "a list such as gpu:a100:8,nic:2", "", ","},
	{"gresGpu", is_words, "a count, or a type and a count as in h100:8", "", NULL},
	{"config.weight", is_weight, "a whole number", "", NULL},
	{"initialState", is_state, "idle, drain, down or fail", "idle", NULL},
	{"initialStateReason", is_line, "one line", "Node added to the cluster for the first time",
	 NULL},
	{"gracePeriod", is_duration, "a duration such as 25s", "25s", NULL},
	{"enabled", is_boolean, "true or false", "false", NULL},
	{"method", is_method, "time, partition or qos", "", NULL},
	{"timeLimit", is_duration, "a duration such as 30s", "", NULL},
	{"partitions", is_words, "a list of names", "", ","},
	{"qos", is_words, "a list of names", "", ","},
};

static const char *const policy_paths[] = {"syncer.config.syncer.nodesetUpdateJobPreemption",
					   "syncer.nodesetUpdateJobPreemption"};

static char *flatten(const struct key *key, const struct node *value)
{
	AUTO_FREE char *separators =
		string_format("%s \t\r\n", key->joint != NULL ? key->joint : "");
	AUTO_FREE char *copy = string_copy(value->text);
	AUTO_LIST struct list items = {0};

	if (key->joint == NULL || value->kind == NODE_MAP)
		return value->kind == NODE_SCALAR ? string_copy(text_trim(copy)) : NULL;
	list_split(&items, copy != NULL ? copy : "", separators);
	for (size_t i = 0; i < value->count; i++) {
		if (value->members[i].value->kind != NODE_SCALAR)
			return NULL;
		list_split(&items, value->members[i].value->text, separators);
	}
	return list_join(&items, key->joint);
}

/* Features add up over the definitions; for any other key the last word counts. */
static void take(struct node_settings *settings, size_t which, const struct node *value,
		 struct buffer *error)
{
	const struct key *key = &keys[which];
	const char *former = settings->values[which];
	AUTO_FREE char *text = NULL;

	if (value == NULL || value->kind == NODE_NULL)
		return;
	text = flatten(key, value);
	if (text == NULL || strlen(text) > VALUE_LIMIT || (*text != '\0' && !key->is_valid(text))) {
		node_error(value, error, "%s must be %s", key->name, key->expected);
	} else if (which == SETTING_FEATURES && former != NULL) {
		AUTO_FREE char *both = string_format("%s,%s", former, text);

		string_replace(&settings->values[which], both);
	} else {
		string_replace(&settings->values[which], *text != '\0' ? text : NULL);
	}
}

/* A definition also has the chart's keys, so only one that is nearly ours is a mistake. */
static void find_typos(const struct node *map, size_t first, size_t end, bool only_ours,
		       struct buffer *error)
{
	if (map->kind != NODE_MAP && map->kind != NODE_NULL)
		node_error(map, error, "expected a map with keys such as %s here",
			   keys[first].name);
	for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++) {
		struct nearest nearest = {.typo = map->members[i].key->text};
		bool known = false;

		for (size_t which = first; which < end; which++) {
			nearest_offer(&nearest, keys[which].name);
			known |= text_same_word(nearest.typo, keys[which].name);
		}
		if (known || (nearest.best == NULL && !only_ours))
			continue;
		node_error(map->members[i].key, error, "unknown key %s", nearest.typo);
		nearest_suggest(&nearest, error);
	}
}

static void take_policy(struct node_settings *settings, const struct node *map,
			struct buffer *error)
{
	size_t needed;
	bool enabled = false;

	if (map == NULL)
		return;
	find_typos(map, SETTING_REQUEUES, SETTING_COUNT, true, error);
	for (size_t which = SETTING_REQUEUES; which < SETTING_COUNT; which++)
		take(settings, which, node_get(map, keys[which].name), error);
	text_boolean(node_setting(settings, SETTING_REQUEUES), &enabled);
	needed = settings->values[SETTING_METHOD] == NULL	       ? SETTING_METHOD
		 : is_one_of(settings->values[SETTING_METHOD], "time") ? SETTING_TIME_LIMIT
		 : is_one_of(settings->values[SETTING_METHOD], "qos")  ? SETTING_QOS
								       : SETTING_PARTITIONS;
	if (enabled && settings->values[needed] == NULL && node_get(map, "enabled") != NULL &&
	    error->length == 0)
		node_error(map, error, "nodesetUpdateJobPreemption is enabled, but lacks %s",
			   keys[needed].name);
}

static void take_common(struct node_settings *settings, const struct node *document,
			struct buffer *error)
{
	for (size_t which = 0; which < SETTING_REQUEUES; which++) {
		AUTO_FREE char *path = string_format("compute.%s", keys[which].name);

		take(settings, which, settings_find(document, path), error);
	}
	for (size_t i = 0; i < COUNT_OF(policy_paths); i++)
		take_policy(settings, settings_find(document, policy_paths[i]), error);
}

static void take_definition(struct node_settings *settings, const struct node *definition,
			    struct buffer *error)
{
	find_typos(definition, SETTING_SWITCH_PATH, SETTING_REQUEUES, false, error);
	for (size_t which = SETTING_SWITCH_PATH; which < SETTING_REQUEUES; which++)
		take(settings, which, node_find(definition, keys[which].name), error);
}

static bool is_enabled(const struct node *definition)
{
	const struct node *flag = node_get(definition, "enabled");
	bool enabled = false;

	return flag != NULL && flag->text != NULL && text_boolean(flag->text, &enabled) && enabled;
}

void node_settings_validate(const struct node *document, struct buffer *error)
{
	const struct node *groups = settings_find(document, "compute.nodes");
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	take_common(&settings, document, error);
	if (groups != NULL && groups->kind != NODE_MAP && groups->kind != NODE_NULL)
		node_error(groups, error, "compute.nodes must be a map of node groups by name");
	for (size_t i = 0; groups != NULL && groups->kind == NODE_MAP && i < groups->count; i++) {
		const struct member *group = &groups->members[i];

		take_definition(&settings, group->value, error);
		if (is_enabled(group->value) && !node_is_group(group->key->text))
			node_error(group->key, error, "a group's name must be " NAME_RULE);
	}
}

/* Each counts once, so definitions that name each other end. */
static void take_with_bases(struct node_settings *settings, const struct node *groups,
			    const char *name, struct list *seen, struct buffer *notes,
			    struct buffer *error)
{
	const struct node *definition = node_get(groups, name);
	const struct node *bases = node_get(definition, "definitions");

	if (list_has(seen, name) || seen->count >= DEFINITION_LIMIT)
		return;
	list_add(seen, name);
	if (definition == NULL && groups != NULL)
		buffer_line(notes, "compute.nodes has no definition %s", name);
	for (size_t i = 0; bases != NULL && i < bases->count; i++)
		if (bases->members[i].value->text != NULL)
			take_with_bases(settings, groups, bases->members[i].value->text, seen,
					notes, error);
	if (definition != NULL)
		take_definition(settings, definition, error);
}

static void take_variable(struct node_settings *settings, size_t which, const char *variable,
			  struct buffer *error)
{
	struct node value = {.kind = NODE_SCALAR, .text = getenv(variable)};
	AUTO_BUFFER struct buffer refusal = {0};

	value.file = variable;
	if (value.text != NULL && *value.text != '\0')
		take(settings, which, &value, &refusal);
	if (refusal.length > 0)
		buffer_line(error, "%s must be %s", variable, keys[which].expected);
}

static void choose_group(struct node_settings *settings, const struct node *groups,
			 struct buffer *notes)
{
	AUTO_LIST struct list enabled = {0};
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; groups != NULL && groups->kind == NODE_MAP && i < groups->count; i++)
		if (is_enabled(groups->members[i].value))
			list_add(&enabled, groups->members[i].key->text);
	names = list_summary(&enabled);
	if (enabled.count == 1)
		string_replace(&settings->values[SETTING_GROUP], enabled.items[0]);
	else if (enabled.count > 1)
		buffer_line(notes, "this node is in no group; set " GROUP_VARIABLE " to one of %s",
			    names);
}

int node_settings_resolve(struct node_settings *settings, const struct node *document,
			  struct buffer *notes, struct buffer *error)
{
	const struct node *groups = settings_find(document, "compute.nodes");
	AUTO_LIST struct list seen = {0};

	take_common(settings, document, error);
	take_variable(settings, SETTING_GROUP, GROUP_VARIABLE, error);
	if (settings->values[SETTING_GROUP] == NULL)
		choose_group(settings, groups, notes);
	if (settings->values[SETTING_GROUP] != NULL)
		take_with_bases(settings, groups, settings->values[SETTING_GROUP], &seen, notes,
				error);
	take_variable(settings, SETTING_SWITCH_PATH, PATH_VARIABLE, error);
	return error->length > 0 ? -1 : 0;
}

void node_settings_initial_reasons(const struct node *document, struct list *reasons)
{
	const struct node *groups = settings_find(document, "compute.nodes");
	const struct node *common = settings_find(document, "compute.initialStateReason");

	list_add(reasons, keys[SETTING_INITIAL_REASON].usual);
	if (common != NULL && common->text != NULL)
		list_add(reasons, common->text);
	for (size_t i = 0; groups != NULL && i < groups->count; i++) {
		const struct node *own = node_get(groups->members[i].value, "initialStateReason");

		if (own != NULL && own->text != NULL)
			list_add(reasons, own->text);
	}
}

int node_settings_write(const struct node_settings *settings, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, NODE_SETTINGS_FILE);
	AUTO_BUFFER struct buffer record = {0};

	for (size_t which = 0; which < SETTING_COUNT; which++)
		record_put(&record, keys[which].name, settings->values[which]);
	return file_write(path, record.data, record.length, 0600);
}

void node_settings_read(struct node_settings *settings, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, NODE_SETTINGS_FILE);
	AUTO_BUFFER struct buffer record = {0};

	file_read(path, &record);
	for (size_t which = 0; which < SETTING_COUNT; which++)
		string_replace(&settings->values[which], record_get(&record, keys[which].name));
}

void node_settings_free(struct node_settings *settings)
{
	for (size_t which = 0; which < SETTING_COUNT; which++)
		string_replace(&settings->values[which], NULL);
}

const char *node_setting(const struct node_settings *settings, enum node_setting which)
{
	return settings->values[which] != NULL ? settings->values[which] : keys[which].usual;
}

int64_t node_setting_ms(const struct node_settings *settings, enum node_setting which)
{
	int64_t duration_ms = 0;

	text_duration(node_setting(settings, which), 1000, &duration_ms);
	return duration_ms;
}
