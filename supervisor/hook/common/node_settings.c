/* A compute node's settings. Each value is first reduced to one validated line of text. The lines
 * that win are kept as a record, and the record is decoded into the struct. */
#include "hook/common/node_settings.h"

#include <stdlib.h>
#include <string.h>

#include "hook/common/settings.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

#define RECORD_FILE "settings"
#define GROUP_VARIABLE "SLURM_INIT_NODE_GROUP"
#define PATH_VARIABLE "SLURM_INIT_SWITCH_PATH"
#define NAME_RULE "up to 48 letters, digits, '.', '_' and '-'"
#define DEFAULT_REASON "Node added to the cluster for the first time"

enum { NAME_LIMIT = 48, PATH_DEPTH_LIMIT = 8, VALUE_LIMIT = 4096, DEFINITION_LIMIT = 256 };

static bool is_plain_name(const char *text)
{
	return *text != '\0' && strlen(text) <= NAME_LIMIT && text_is_made_of(text, "._-");
}

/* A partition named DEFAULT would set the defaults of the others. */
bool node_is_group(const char *text)
{
	return is_plain_name(text) && strcasecmp(text, "DEFAULT") != 0;
}

bool node_is_switch_path(const char *text)
{
	AUTO_LIST struct list switches = list_of(text, "/");
	bool valid = true;

	for (size_t i = 0; i < switches.count; i++)
		valid &= is_plain_name(switches.items[i]);
	return valid && switches.count <= PATH_DEPTH_LIMIT;
}

/* These characters cannot end an attribute of a NodeName line. */
static bool is_words(const char *text)
{
	return text_is_made_of(text, "._-:=/+,");
}

static bool is_weight(const char *text)
{
	int64_t number;

	return text_number(text, &number) && number < UINT32_MAX;
}

const char *const node_settings_states[] = {"idle", "drain", "drained", "down", "fail", NULL};
static const char *const methods[] = {"", "time", "partition", "qos", NULL};

/* The keys before ENABLED are those of `compute`, and the rest those of the requeue policy. */
enum { GROUP, SWITCH_PATH, FEATURES, GRES, GPUS, WEIGHT, STATE, REASON, GRACE };
enum { ENABLED = GRACE + 1, METHOD, TIME_LIMIT, PARTITIONS, QOS, KEY_COUNT };

#define AT(member) .offset = offsetof(struct node_settings, member)
static const struct field fields[KEY_COUNT] = {
	[GROUP] = {"group", FIELD_LINE, AT(group)},
	[SWITCH_PATH] = {"switchPath", FIELD_LINE, AT(switch_path)},
	[FEATURES] = {"staticFeatures", FIELD_NAMES, AT(features)},
	[GRES] = {"gres", FIELD_NAMES, AT(gres)},
	[GPUS] = {"gresGpu", FIELD_LINE, AT(gpus)},
	[WEIGHT] = {"config.weight", FIELD_LINE, AT(weight)},
	[STATE] = {"initialState", FIELD_CHOICE, AT(initial_state),
		   .choices = node_settings_states},
	[REASON] = {"initialStateReason", FIELD_LINE, AT(initial_reason)},
	[GRACE] = {"gracePeriod", FIELD_SECONDS, AT(grace_ms)},
	[ENABLED] = {"enabled", FIELD_BOOL, AT(requeue.enabled)},
	[METHOD] = {"method", FIELD_CHOICE, AT(requeue.method), .choices = methods},
	[TIME_LIMIT] = {"timeLimit", FIELD_SECONDS, AT(requeue.time_limit_ms)},
	[PARTITIONS] = {"partitions", FIELD_NAMES, AT(requeue.partitions)},
	[QOS] = {"qos", FIELD_NAMES, AT(requeue.qos)},
};
static const struct table table = TABLE_OF(struct node_settings, fields, NULL);

/* What a key requires beyond its type. */
static const struct rule {
	const char *expected;
	bool (*is_valid)(const char *text);
} rules[KEY_COUNT] = {
	[GROUP] = {NAME_RULE, node_is_group},
	[SWITCH_PATH] = {"up to 8 switches, as in spine1/leaf2, each " NAME_RULE,
			 node_is_switch_path},
	[FEATURES] = {"a list of words", is_words},
	[GRES] = {"a list such as gpu:a100:8,nic:2", is_words},
	[GPUS] = {"a count, or a type and a count as in h100:8", is_words},
	[WEIGHT] = {"a whole number", is_weight},
	[STATE] = {"idle, drain, down or fail", NULL},
	[PARTITIONS] = {"a list of names", is_words},
	[QOS] = {"a list of names", is_words},
};

/* The text of each key so far, or NULL. Zero-initialise it. */
struct values {
	char *texts[KEY_COUNT];
};

static void free_values(struct values *values)
{
	for (size_t key = 0; key < KEY_COUNT; key++)
		free(values->texts[key]);
}

#define AUTO_VALUES __attribute__((cleanup(free_values)))

static int decode_text(size_t key, const char *text, const struct yaml_node *place,
		       struct node_settings *settings, struct buffer *error)
{
	const struct yaml_node value = {.kind = text != NULL ? YAML_SCALAR : YAML_NULL,
					.text = (char *)text,
					.file = place->file,
					.line = place->line};

	return decode_field(&fields[key], &value, settings, error);
}

static void decode_record(struct node_settings *settings)
{
	static const struct yaml_node place = {.file = RECORD_FILE};
	char **texts[] = {&settings->group, &settings->switch_path, &settings->gpus,
			  &settings->weight};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		string_replace(texts[i], "");
	string_replace(&settings->initial_reason, DEFAULT_REASON);
	settings->grace_ms = 25000;
	settings->requeue.time_limit_ms = INT64_MAX;
	for (size_t key = 0; key < KEY_COUNT; key++)
		decode_text(key, record_get(&settings->record, fields[key].name), &place, settings,
			    NULL);
	if (settings->initial_state == INITIAL_DRAINED)
		settings->initial_state = INITIAL_DRAIN;
}

static void decode_values(struct node_settings *settings, const struct values *values)
{
	for (size_t key = 0; key < KEY_COUNT; key++)
		record_put(&settings->record, fields[key].name, values->texts[key]);
	decode_record(settings);
}

/* The value as one trimmed text, or NULL if it has the wrong structure. A list or a switch path may
 * be written as a YAML list, as one text, or as a mix of the two. The caller frees the result. */
static char *flatten(size_t key, const struct yaml_node *value)
{
	const char *separator = key == SWITCH_PATH ? "/" : ",";
	AUTO_FREE char *separators = string_format("%s \t\r\n", separator);
	AUTO_FREE char *copy = string_copy(value->text);
	AUTO_LIST struct list items = {0};

	if ((key != SWITCH_PATH && fields[key].type != FIELD_NAMES) || value->kind == YAML_MAP)
		return value->kind == YAML_SCALAR ? string_copy(text_trim(copy)) : NULL;
	list_split(&items, copy != NULL ? copy : "", separators);
	for (size_t i = 0; i < value->count; i++) {
		if (value->members[i].value->kind != YAML_SCALAR)
			return NULL;
		list_split(&items, value->members[i].value->text, separators);
	}
	return list_join(&items, separator);
}

static int check_text(size_t key, const char *text, const struct yaml_node *place,
		      struct buffer *error)
{
	const struct rule *rule = &rules[key];
	AUTO_NODE_SETTINGS struct node_settings scratch = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (text != NULL && strlen(text) <= VALUE_LIMIT &&
	    (*text == '\0' || ((rule->is_valid == NULL || rule->is_valid(text)) &&
			       decode_text(key, text, place, &scratch, &why) == 0)))
		return 0;
	if (rule->expected != NULL)
		return yaml_error(place, error, "%s must be %s", fields[key].name, rule->expected);
	if (why.length > 0)
		return buffer_line(error, "%s", why.data);
	return yaml_error(place, error, "%s must be a single value of up to %d characters",
			  fields[key].name, VALUE_LIMIT);
}

/* Features add up. Any other value replaces the earlier one, and "" restores the default. */
static void take(struct values *values, size_t key, const struct yaml_node *value,
		 struct buffer *error)
{
	AUTO_FREE char *text = NULL;

	if (value == NULL || value->kind == YAML_NULL)
		return;
	text = flatten(key, value);
	if (check_text(key, text, value, error) < 0)
		return;
	if (key == FEATURES && values->texts[key] != NULL) {
		AUTO_FREE char *both = string_format("%s,%s", values->texts[key], text);

		string_replace(&values->texts[key], both);
	} else {
		string_replace(&values->texts[key], *text != '\0' ? text : NULL);
	}
}

/* Takes the keys from `first` up to `end` out of a map. */
static void take_keys(struct values *values, const struct yaml_node *map, size_t first, size_t end,
		      struct buffer *error)
{
	for (size_t key = first; key < end; key++)
		take(values, key, yaml_find(map, fields[key].name), error);
}

/* Where a map may also have a Helm chart's keys, an unknown key is an error only if it is close to
 * one of the keys from `first` up to `end`. */
static void find_typos(const struct yaml_node *map, size_t first, size_t end, bool allow_foreign,
		       struct buffer *error)
{
	if (map->kind != YAML_MAP && map->kind != YAML_NULL)
		yaml_error(map, error, "expected a map with keys such as %s here",
			   fields[first].name);
	for (size_t i = 0; map->kind == YAML_MAP && i < map->count; i++) {
		struct nearest nearest = {.typo = map->members[i].key->text};
		bool known = false;

		for (size_t key = first; key < end; key++) {
			nearest_offer(&nearest, fields[key].name);
			known |= text_same_word(nearest.typo, fields[key].name);
		}
		if (known || (nearest.best == NULL && allow_foreign))
			continue;
		yaml_error(map->members[i].key, error, "unknown key %s", nearest.typo);
		nearest_suggest(&nearest, error);
	}
}

static void take_policy(struct values *values, const struct yaml_node *map, struct buffer *error)
{
	static const size_t needed_by[] = {[REQUEUE_NONE] = METHOD,
					   [REQUEUE_BY_TIME] = TIME_LIMIT,
					   [REQUEUE_BY_PARTITION] = PARTITIONS,
					   [REQUEUE_BY_QOS] = QOS};
	AUTO_NODE_SETTINGS struct node_settings so_far = {0};
	size_t needed;

	if (map == NULL)
		return;
	find_typos(map, ENABLED, KEY_COUNT, false, error);
	take_keys(values, map, ENABLED, KEY_COUNT, error);
	decode_values(&so_far, values);
	needed = needed_by[so_far.requeue.method];
	if (so_far.requeue.enabled && values->texts[needed] == NULL &&
	    yaml_get(map, fields[ENABLED].name) != NULL && error->length == 0)
		yaml_error(map, error, "nodesetUpdateJobPreemption is enabled, but lacks %s",
			   fields[needed].name);
}

/* Takes the settings that apply to every group. */
static void take_common(struct values *values, const struct yaml_node *document,
			struct buffer *error)
{
	take_keys(values, yaml_get(document, "compute"), GROUP, ENABLED, error);
	take_policy(values, yaml_find(document, "syncer.config.syncer.nodesetUpdateJobPreemption"),
		    error);
	take_policy(values, yaml_find(document, "syncer.nodesetUpdateJobPreemption"), error);
}

static void take_definition(struct values *values, const struct yaml_node *definition,
			    struct buffer *error)
{
	find_typos(definition, SWITCH_PATH, ENABLED, true, error);
	take_keys(values, definition, SWITCH_PATH, ENABLED, error);
}

static bool is_enabled(const struct yaml_node *definition)
{
	const struct yaml_node *flag = yaml_get(definition, "enabled");
	bool enabled = false;

	return flag != NULL && flag->text != NULL && text_boolean(flag->text, &enabled) && enabled;
}

void node_settings_validate(const struct yaml_node *document, struct buffer *error)
{
	const struct yaml_node *groups = yaml_find(document, "compute.nodes");
	AUTO_VALUES struct values values = {0};

	take_common(&values, document, error);
	if (groups != NULL && groups->kind != YAML_MAP && groups->kind != YAML_NULL)
		yaml_error(groups, error, "compute.nodes must be a map of node groups by name");
	for (size_t i = 0; groups != NULL && groups->kind == YAML_MAP && i < groups->count; i++) {
		const struct yaml_member *group = &groups->members[i];

		take_definition(&values, group->value, error);
		if (is_enabled(group->value) && !node_is_group(group->key->text))
			yaml_error(group->key, error, "a group's name must be " NAME_RULE);
	}
}

/* Takes the definitions that `name` builds on, then its own. Each is taken only once, so that a
 * cycle of definitions cannot recurse for ever. */
static void take_with_bases(struct values *values, const struct yaml_node *groups, const char *name,
			    struct list *seen, struct buffer *notes, struct buffer *error)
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
			take_with_bases(values, groups, bases->members[i].value->text, seen, notes,
					error);
	if (definition != NULL)
		take_definition(values, definition, error);
}

static void take_variable(struct values *values, size_t key, const char *variable,
			  struct buffer *error)
{
	struct yaml_node value = {.kind = YAML_SCALAR, .text = getenv(variable), .file = variable};
	AUTO_BUFFER struct buffer why = {0};

	if (value.text != NULL && *value.text != '\0')
		take(values, key, &value, &why);
	if (why.length > 0)
		buffer_line(error, "%s must be %s", variable, rules[key].expected);
}

/* A node that is given no group joins the enabled one, if there is exactly one. */
static void choose_group(struct values *values, const struct yaml_node *groups,
			 struct buffer *notes)
{
	AUTO_LIST struct list enabled = {0};
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; groups != NULL && groups->kind == YAML_MAP && i < groups->count; i++)
		if (is_enabled(groups->members[i].value))
			list_add(&enabled, groups->members[i].key->text);
	names = list_summary(&enabled);
	if (enabled.count == 1)
		string_replace(&values->texts[GROUP], enabled.items[0]);
	else if (enabled.count > 1)
		buffer_line(notes, "this node is in no group; set " GROUP_VARIABLE " to one of %s",
			    names);
}

int node_settings_resolve(struct node_settings *settings, const struct yaml_node *document,
			  struct buffer *notes, struct buffer *error)
{
	const struct yaml_node *groups = yaml_find(document, "compute.nodes");
	AUTO_VALUES struct values values = {0};
	AUTO_LIST struct list seen = {0};

	take_common(&values, document, error);
	take_variable(&values, GROUP, GROUP_VARIABLE, error);
	if (values.texts[GROUP] == NULL)
		choose_group(&values, groups, notes);
	if (values.texts[GROUP] != NULL)
		take_with_bases(&values, groups, values.texts[GROUP], &seen, notes, error);
	take_variable(&values, SWITCH_PATH, PATH_VARIABLE, error);
	decode_values(settings, &values);
	return error->length > 0 ? -1 : 0;
}

int node_settings_write(const struct node_settings *settings, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, RECORD_FILE);

	return file_write(path, settings->record.data, settings->record.length, 0600);
}

int node_settings_stage(struct node_settings *settings, const char *watch, struct hook *hook)
{
	AUTO_FREE char *sources = hook_sources(hook->candidate, watch);
	AUTO_YAML_DOCS struct yaml_docs docs = {0};

	if (node_settings_resolve(settings, settings_document(&docs, sources), &hook->notes,
				  &hook->rejections) < 0)
		return -1;
	if (node_settings_write(settings, hook->candidate) < 0)
		return buffer_line(&hook->rejections, "cannot write the settings: %m");
	return 0;
}

void node_settings_read(struct node_settings *settings, const char *directory)
{
	node_settings_free(settings);
	file_read_in(directory, RECORD_FILE, &settings->record);
	decode_record(settings);
}

void node_settings_free(struct node_settings *settings)
{
	decode_free(&table, settings);
	buffer_free(&settings->record);
	*settings = (struct node_settings){0};
}

static void add_reason(const struct yaml_node *map, struct list *reasons)
{
	const struct yaml_node *value = yaml_get(map, fields[REASON].name);

	if (value != NULL && value->kind == YAML_SCALAR)
		list_adopt(reasons, flatten(REASON, value));
}

void node_settings_initial_reasons(const char *sources, struct list *reasons)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	const struct yaml_node *compute = yaml_get(settings_document(&docs, sources), "compute");
	const struct yaml_node *groups = yaml_get(compute, "nodes");

	list_add(reasons, DEFAULT_REASON);
	add_reason(compute, reasons);
	for (size_t i = 0; groups != NULL && i < groups->count; i++)
		add_reason(groups->members[i].value, reasons);
}

bool node_settings_name_gpus(const struct node_settings *settings, const char *own)
{
	const char *given = strcasestr(text_or(own, ""), "Gres=");
	AUTO_FREE char *list = given != NULL ? string_copy_part(given, strcspn(given, " \t"))
					     : list_join(&settings->gres, ",");
	AUTO_LIST struct list words = list_of(list, "=,:\"");

	return list_has(&words, "gpu") || (given == NULL && *settings->gpus != '\0');
}
