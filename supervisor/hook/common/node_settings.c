/* A node's settings: their keys, and keeping their values. */
#include "hook/common/node_settings.h"

#include <string.h>

#include "lib/base/duration.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

enum { NAME_LIMIT = 48, PATH_DEPTH_LIMIT = 8 };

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
	AUTO_LIST struct list switches = {0};
	bool valid = true;

	list_split(&switches, text, "/");
	for (size_t i = 0; i < switches.count; i++)
		valid &= is_plain_name(switches.items[i]);
	return valid && switches.count <= PATH_DEPTH_LIMIT;
}

static bool is_words(const char *text)
{
	return text_is_made_of(text, "._-:=/+,");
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
	return duration_parse(text, 1000, &(int64_t){0});
}

static bool is_boolean(const char *text)
{
	return text_boolean(text, &(bool){false});
}

const struct node_key node_keys[SETTING_COUNT] = {
	{"group", node_is_group, NODE_NAME_RULE, "", NULL},
	{"switchPath", node_is_switch_path,
	 "up to 8 switches, as in spine1/leaf2, each " NODE_NAME_RULE, "", "/"},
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

int node_settings_write(const struct node_settings *settings, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, NODE_SETTINGS_FILE);
	AUTO_BUFFER struct buffer record = {0};

	for (size_t which = 0; which < SETTING_COUNT; which++)
		record_put(&record, node_keys[which].name, settings->values[which]);
	return file_write(path, record.data, record.length, 0600);
}

void node_settings_read(struct node_settings *settings, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, NODE_SETTINGS_FILE);
	AUTO_BUFFER struct buffer record = {0};

	file_read(path, &record);
	for (size_t which = 0; which < SETTING_COUNT; which++)
		string_replace(&settings->values[which],
			       record_get(&record, node_keys[which].name));
}

void node_settings_free(struct node_settings *settings)
{
	for (size_t which = 0; which < SETTING_COUNT; which++)
		string_replace(&settings->values[which], NULL);
}

const char *node_setting(const struct node_settings *settings, enum node_setting which)
{
	return settings->values[which] != NULL ? settings->values[which] : node_keys[which].usual;
}

int64_t node_setting_ms(const struct node_settings *settings, enum node_setting which)
{
	int64_t duration_ms = 0;

	duration_parse(node_setting(settings, which), 1000, &duration_ms);
	return duration_ms;
}
