/* A host's labels as settings of its Slurm node. */
#include "syncer/host_settings.h"

#include <json-c/json.h>
#include <sha2.h>
#include <string.h>

#include "lib/base/json.h"
#include "lib/base/record.h"
#include "syncer/options.h"

enum { SWITCH_NAME_LIMIT = 48, SWITCH_DEPTH_LIMIT = 8, DIGEST_PART = 8 };

/* A label's value has only characters that a switch's name may have, but it can be longer. */
static char *name_switch(const char *value)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];

	if (strlen(value) <= SWITCH_NAME_LIMIT)
		return string_copy(value);
	SHA256Data((const uint8_t *)value, strlen(value), digest);
	return string_format("%.*s-%.*s", SWITCH_NAME_LIMIT - DIGEST_PART - 1, value, DIGEST_PART,
			     digest);
}

static void put_list(struct json_object *settings, const char *key, const struct list *items,
		     const char *separator)
{
	AUTO_FREE char *text = list_join(items, separator);

	json_put_text(settings, key, items->count > 0 ? text : NULL);
}

static void put_switches(struct json_object *settings, const struct host *host)
{
	AUTO_LIST struct list switches = {0};

	FOR_EACH(const char, label, &options.topology_labels) {
		AUTO_FREE char *name = name_switch(record_text(&host->labels, label));

		if (*name != '\0' && switches.count < SWITCH_DEPTH_LIMIT)
			list_add_once(&switches, name);
	}
	put_list(settings, "switchPath", &switches, "/");
}

static void put_features(struct json_object *settings, const struct host *host, const char *group)
{
	struct json_object *labels = options_dynamic_features(group);
	AUTO_LIST struct list features = {0};

	if (labels == NULL)
		return;
	json_object_object_foreach(labels, label, own)
		if (*record_text(&host->labels, label) != '\0')
			list_adopt(&features,
				   string_format("%s%s", json_get_text(own, "prefix", ""),
						 record_get(&host->labels, label)));
	list_sort_unique(&features);
	put_list(settings, "staticFeatures", &features, ",");
}

char *host_settings_format(const struct host *host, const char *group)
{
	const int compact = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	struct json_object *settings = json_object_new_object();
	char *text = NULL;

	put_features(settings, host, group);
	put_switches(settings, host);
	if (json_object_object_length(settings) > 0)
		text = string_format("compute: %s",
				     json_object_to_json_string_ext(settings, compact));
	json_object_put(settings);
	return text;
}
