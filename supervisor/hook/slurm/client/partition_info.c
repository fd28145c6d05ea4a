/* The controller's records of its partitions, and changing them. */
#include "hook/slurm/client/partition_info.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "lib/base/text.h"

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

#define PLAIN_SETTINGS                                                                             \
	"Default DefaultTime DisableRootJobs ExclusiveUser GraceTime Hidden MaxNodes MaxTime "     \
	"MinNodes LLN MaxCPUsPerNode PriorityJobFactor PriorityTier RootOnly ReqResv "             \
	"OverSubscribe OverTimeLimit State DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode"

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

static bool is_unset(const struct pair *setting)
{
	return text_equal(setting->value, "NONE") ||
	       (strstr(setting->key, "MemPer") != NULL && text_equal(setting->value, "UNLIMITED"));
}

/* The JSON of Slurm 24.11 lacks a partition's flags, so these come from its plain listing. The free
 * texts, which the JSON does have, are cut out of that first, and none can pass for a setting. */
enum slurm_result partition_info_define(const struct partition_info *partition,
					const char *conf_path, struct buffer *line,
					struct buffer *error)
{
	const char *argv[] = {"scontrol",  "--all",	    "--oneliner", "show",
			      "partition", partition->name, NULL};
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_LIST struct list keys = {0};
	AUTO_LIST struct list words = {0};
	enum slurm_result result = slurm_query(conf_path, argv, &listing, error);

	for (size_t i = 0; i < partition->text_count; i++) {
		const struct pair *text = &partition->texts[i];
		AUTO_FREE char *as_listed = string_format("%s=%s", text->key, text->value);

		buffer_remove(&listing, as_listed);
		conf_render_pair(text, line);
	}
	list_split(&keys, PLAIN_SETTINGS, " ");
	list_split(&words, buffer_text(&listing), " \n");
	for (size_t i = 0; i < words.count; i++) {
		struct pair setting = {.value = words.items[i]};

		setting.key = strsep(&setting.value, "=");
		if (setting.value != NULL && list_has(&keys, setting.key) && !is_unset(&setting))
			conf_render_pair(&setting, line);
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
