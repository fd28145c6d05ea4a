/* The controller's records of its partitions, and changing them. */
#include "hook/slurm/client/partition_info.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/text.h"

#define JOB_DEFAULTS "JobDefaults="

/* Each key is spelt as `scontrol show partition` spells it. */
static const struct {
	const char *key, *pointer;
} text_settings[] = {
	{"PartitionName", "/name"},
	{"AllowGroups", "/groups/allowed"},
	{"AllowAccounts", "/accounts/allowed"},
	{"DenyAccounts", "/accounts/deny"},
	{"AllowQos", "/qos/allowed"},
	{"DenyQos", "/qos/deny"},
	{"AllocNodes", "/nodes/allowed_allocation"},
	{"Alternate", "/alternate"},
	{"QoS", "/qos/assigned"},
	{"TRESBillingWeights", "/tres/billing_weights"},
};

static void read_partition(struct json_object *record, void *context)
{
	struct partition_infos *partitions = context;
	struct partition_info *partition = ARRAY_PUSH(partitions->items, partitions->count);

	partition->name = string_copy(slurm_query_text(record, "/name"));
	partition->state = string_copy(slurm_query_text(record, "/partition/state/0"));
	partition->nodes = string_copy(slurm_query_text(record, "/nodes/configured"));
	partition->priority_tier = slurm_query_number(record, "/priority/tier");
	for (size_t i = 0; i < COUNT_OF(text_settings); i++) {
		const char *value = slurm_query_text(record, text_settings[i].pointer);

		if (*value != '\0')
			*ARRAY_PUSH(partition->texts, partition->text_count) =
				(struct pair){(char *)text_settings[i].key, string_copy(value)};
	}
}

enum slurm_result partition_info_query(struct partition_infos *partitions, const char *conf_path,
				       struct buffer *error)
{
	return slurm_query_records(conf_path, "partitions", NULL, read_partition, partitions,
				   error);
}

/* Whether the listing's word is one that slurm.conf takes, with a value that the partition has set.
 */
static bool is_own_setting(const struct pair *setting)
{
	static const char *const unset[] = {"NONE", "GLOBAL", "N/A", "(null)"};
	bool known = keys_find_in(SLURM_CONF, "PartitionName", setting->key) != NULL;

	for (size_t i = 0; i < COUNT_OF(text_settings); i++)
		known &= strcmp(setting->key, text_settings[i].key) != 0;
	for (size_t i = 0; i < COUNT_OF(unset); i++)
		known &= !text_equal(setting->value, unset[i]);
	return known && strcmp(setting->key, "Nodes") != 0 &&
	       !(strstr(setting->key, "MemPer") != NULL && text_equal(setting->value, "UNLIMITED"));
}

/* A partition with no PreemptMode is listed with the cluster's, flags and all. */
static bool is_inherited_preemption(const struct pair *setting, const struct conf *cluster)
{
	AUTO_LIST struct list modes = {0};
	bool inherited = strcmp(setting->key, "PreemptMode") == 0;

	list_split(&modes, setting->value, ",");
	for (size_t i = 0; i < modes.count; i++)
		inherited &= strcasestr(keys_value(cluster, "PreemptMode"), modes.items[i]) != NULL;
	return inherited;
}

/* The JSON of Slurm 24.11 lacks a partition's flags, so these come from its plain listing. The free
 * texts, which the JSON does have, are cut out of that first, and none can pass for a setting. */
enum slurm_result partition_info_define(const struct partition_info *partition,
					const struct conf *cluster, const char *conf_path,
					struct buffer *line, struct buffer *error)
{
	const char *argv[] = {"scontrol",  "--all",	    "--oneliner", "show",
			      "partition", partition->name, NULL};
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_LIST struct list words = {0};
	enum slurm_result result = slurm_query(conf_path, argv, &listing, error);

	for (size_t i = 0; i < partition->text_count; i++) {
		const struct pair *text = &partition->texts[i];
		AUTO_FREE char *as_listed = string_format("%s=%s", text->key, text->value);

		buffer_remove(&listing, as_listed);
		conf_render_pair(text, line);
	}
	list_split(&words, buffer_text(&listing), " \n");
	for (size_t i = 0; i < words.count; i++) {
		/* This word is itself a list of settings, such as DefCpuPerGPU=2. */
		bool is_list = text_starts(words.items[i], JOB_DEFAULTS);
		char *rest = words.items[i] + (is_list ? strlen(JOB_DEFAULTS) : 0);

		while (rest != NULL) {
			struct pair setting = {.value = strsep(&rest, is_list ? "," : "")};

			setting.key = strsep(&setting.value, "=");
			if (setting.value != NULL && is_own_setting(&setting) &&
			    !is_inherited_preemption(&setting, cluster))
				conf_render_pair(&setting, line);
		}
	}
	return result;
}

int partition_info_set_state(const char *conf_path, const char *name, const char *state,
			     struct buffer *error)
{
	AUTO_FREE char *setting = string_format("State=%s", state);

	return slurm_query_update(conf_path, "PartitionName", name, (const char *[]){setting, NULL},
				  error);
}

void partition_info_free(struct partition_infos *partitions)
{
	for (size_t i = 0; i < partitions->count; i++) {
		struct partition_info *partition = &partitions->items[i];

		for (size_t j = 0; j < partition->text_count; j++)
			free(partition->texts[j].value);
		free(partition->texts);
		free(partition->name);
		free(partition->state);
		free(partition->nodes);
	}
	free(partitions->items);
	*partitions = (struct partition_infos){0};
}
