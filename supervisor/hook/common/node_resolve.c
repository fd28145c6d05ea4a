/* Working a node's settings out from /config/init and the environment. */
#include "hook/common/node_resolve.h"

#include <stdlib.h>
#include <string.h>

#include "hook/common/node_settings.h"
#include "hook/common/settings.h"
#include "lib/base/text.h"

#define GROUP_VARIABLE "SLURM_INIT_NODE_GROUP"
#define PATH_VARIABLE "SLURM_INIT_SWITCH_PATH"

enum { VALUE_LIMIT = 4096, DEFINITION_LIMIT = 256 };

static const char *const policy_paths[] = {"syncer.config.syncer.nodesetUpdateJobPreemption",
					   "syncer.nodesetUpdateJobPreemption"};

static char *flatten(const struct node_key *key, const struct yaml_node *value)
{
	AUTO_FREE char *separators =
		string_format("%s \t\r\n", key->joint != NULL ? key->joint : "");
	AUTO_FREE char *copy = string_copy(value->text);
	AUTO_LIST struct list items = {0};

	if (key->joint == NULL || value->kind == YAML_MAP)
		return value->kind == YAML_SCALAR ? string_copy(text_trim(copy)) : NULL;
	list_split(&items, copy != NULL ? copy : "", separators);
	for (size_t i = 0; i < value->count; i++) {
		if (value->members[i].value->kind != YAML_SCALAR)
			return NULL;
		list_split(&items, value->members[i].value->text, separators);
	}
	return list_join(&items, key->joint);
}

/* Features add up over the definitions; for any other key the last word counts. */
static void take(struct node_settings *settings, size_t which, const struct yaml_node *value,
		 struct buffer *error)
{
	const struct node_key *key = &node_keys[which];
	const char *former = settings->values[which];
	AUTO_FREE char *text = NULL;

	if (value == NULL || value->kind == YAML_NULL)
		return;
	text = flatten(key, value);
	if (text == NULL || strlen(text) > VALUE_LIMIT || (*text != '\0' && !key->is_valid(text))) {
		yaml_error(value, error, "%s must be %s", key->name, key->expected);
	} else if (which == SETTING_FEATURES && former != NULL) {
		AUTO_FREE char *both = string_format("%s,%s", former, text);

		string_replace(&settings->values[which], both);
	} else {
		string_replace(&settings->values[which], *text != '\0' ? text : NULL);
	}
}

/* A definition also has the chart's keys, so only one that is nearly ours is a mistake. */
static void find_typos(const struct yaml_node *map, size_t first, size_t end, bool only_ours,
		       struct buffer *error)
{
	if (map->kind != YAML_MAP && map->kind != YAML_NULL)
		yaml_error(map, error, "expected a map with keys such as %s here",
			   node_keys[first].name);
	for (size_t i = 0; map->kind == YAML_MAP && i < map->count; i++) {
		struct nearest nearest = {.typo = map->members[i].key->text};
		bool known = false;

		for (size_t which = first; which < end; which++) {
			nearest_offer(&nearest, node_keys[which].name);
			known |= text_same_word(nearest.typo, node_keys[which].name);
		}
		if (known || (nearest.best == NULL && !only_ours))
			continue;
		yaml_error(map->members[i].key, error, "unknown key %s", nearest.typo);
		nearest_suggest(&nearest, error);
	}
}

static void take_policy(struct node_settings *settings, const struct yaml_node *map,
			struct buffer *error)
{
	size_t needed;
	bool enabled = false;

	if (map == NULL)
		return;
	find_typos(map, SETTING_REQUEUES, SETTING_COUNT, true, error);
	for (size_t which = SETTING_REQUEUES; which < SETTING_COUNT; which++)
		take(settings, which, yaml_get(map, node_keys[which].name), error);
	text_boolean(node_setting(settings, SETTING_REQUEUES), &enabled);
	needed = settings->values[SETTING_METHOD] == NULL		    ? SETTING_METHOD
		 : text_same_word(settings->values[SETTING_METHOD], "time") ? SETTING_TIME_LIMIT
		 : text_same_word(settings->values[SETTING_METHOD], "qos")  ? SETTING_QOS
									    : SETTING_PARTITIONS;
	if (enabled && settings->values[needed] == NULL && yaml_get(map, "enabled") != NULL &&
	    error->length == 0)
		yaml_error(map, error, "nodesetUpdateJobPreemption is enabled, but lacks %s",
			   node_keys[needed].name);
}

static void take_common(struct node_settings *settings, const struct yaml_node *document,
			struct buffer *error)
{
	for (size_t which = 0; which < SETTING_REQUEUES; which++) {
		AUTO_FREE char *path = string_format("compute.%s", node_keys[which].name);

		take(settings, which, settings_find(document, path), error);
	}
	for (size_t i = 0; i < COUNT_OF(policy_paths); i++)
		take_policy(settings, settings_find(document, policy_paths[i]), error);
}

static void take_definition(struct node_settings *settings, const struct yaml_node *definition,
			    struct buffer *error)
{
	find_typos(definition, SETTING_SWITCH_PATH, SETTING_REQUEUES, false, error);
	for (size_t which = SETTING_SWITCH_PATH; which < SETTING_REQUEUES; which++)
		take(settings, which, yaml_find(definition, node_keys[which].name), error);
}

static bool is_enabled(const struct yaml_node *definition)
{
	const struct yaml_node *flag = yaml_get(definition, "enabled");
	bool enabled = false;

	return flag != NULL && flag->text != NULL && text_boolean(flag->text, &enabled) && enabled;
}

void node_settings_validate(const struct yaml_node *document, struct buffer *error)
{
	const struct yaml_node *groups = settings_find(document, "compute.nodes");
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	take_common(&settings, document, error);
	if (groups != NULL && groups->kind != YAML_MAP && groups->kind != YAML_NULL)
		yaml_error(groups, error, "compute.nodes must be a map of node groups by name");
	for (size_t i = 0; groups != NULL && groups->kind == YAML_MAP && i < groups->count; i++) {
		const struct yaml_member *group = &groups->members[i];

		take_definition(&settings, group->value, error);
		if (is_enabled(group->value) && !node_is_group(group->key->text))
			yaml_error(group->key, error, "a group's name must be " NODE_NAME_RULE);
	}
}

/* Each counts once, so definitions that name each other end. */
static void take_with_bases(struct node_settings *settings, const struct yaml_node *groups,
			    const char *name, struct list *seen, struct buffer *notes,
			    struct buffer *error)
{
	const struct yaml_node *definition = yaml_get(groups, name);
	const struct yaml_node *bases = yaml_get(definition, "definitions");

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
	struct yaml_node value = {.kind = YAML_SCALAR, .text = getenv(variable)};
	AUTO_BUFFER struct buffer refusal = {0};

	value.file = variable;
	if (value.text != NULL && *value.text != '\0')
		take(settings, which, &value, &refusal);
	if (refusal.length > 0)
		buffer_line(error, "%s must be %s", variable, node_keys[which].expected);
}

static void choose_group(struct node_settings *settings, const struct yaml_node *groups,
			 struct buffer *notes)
{
	AUTO_LIST struct list enabled = {0};
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; groups != NULL && groups->kind == YAML_MAP && i < groups->count; i++)
		if (is_enabled(groups->members[i].value))
			list_add(&enabled, groups->members[i].key->text);
	names = list_summary(&enabled);
	if (enabled.count == 1)
		string_replace(&settings->values[SETTING_GROUP], enabled.items[0]);
	else if (enabled.count > 1)
		buffer_line(notes, "this node is in no group; set " GROUP_VARIABLE " to one of %s",
			    names);
}

int node_settings_resolve(struct node_settings *settings, const struct yaml_node *document,
			  struct buffer *notes, struct buffer *error)
{
	const struct yaml_node *groups = settings_find(document, "compute.nodes");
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

void node_settings_initial_reasons(const struct yaml_node *document, struct list *reasons)
{
	const struct yaml_node *groups = settings_find(document, "compute.nodes");
	const struct yaml_node *common = settings_find(document, "compute.initialStateReason");

	list_add(reasons, node_keys[SETTING_INITIAL_REASON].usual);
	if (common != NULL && common->text != NULL)
		list_add(reasons, common->text);
	for (size_t i = 0; groups != NULL && i < groups->count; i++) {
		const struct yaml_node *own =
			yaml_get(groups->members[i].value, "initialStateReason");

		if (own != NULL && own->text != NULL)
			list_add(reasons, own->text);
	}
}
