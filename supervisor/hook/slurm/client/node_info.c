/* The controller's records of its nodes, and changing them. */
#include "hook/slurm/client/node_info.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/nodes.h"
#include "lib/base/text.h"

enum { NODES_IN_ONE_COMMAND = 2000 };

static const struct {
	const char *name;
	enum node_flag flag;
} flag_names[] = {
	{"UNKNOWN", NODE_UNKNOWN},
	{"DOWN", NODE_DOWN},
	{"FUTURE", NODE_FUTURE},
	{"DRAIN", NODE_DRAIN},
	{"FAIL", NODE_FAIL},
	{"ALLOCATED", NODE_HAS_JOBS},
	{"MIXED", NODE_HAS_JOBS},
	{"COMPLETING", NODE_HAS_JOBS},
	{"POWER_DOWN", NODE_POWERED_DOWN},
	{"POWERING_DOWN", NODE_POWERED_DOWN},
	{"POWERED_DOWN", NODE_POWERED_DOWN},
	{"POWERING_UP", NODE_BOOTING},
	{"REBOOT_ISSUED", NODE_BOOTING},
	{"NOT_RESPONDING", NODE_NOT_RESPONDING},
	{"INVALID_REG", NODE_INVALID_REG},
	{"DYNAMIC_NORM", NODE_DYNAMIC},
};

static unsigned read_flags(struct json_object *states)
{
	unsigned flags = 0;

	if (!json_object_is_type(states, json_type_array))
		return 0;
	for (size_t i = 0; i < json_object_array_length(states); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(states, i));

		for (size_t j = 0; j < COUNT_OF(flag_names); j++)
			flags |= text_equal(name, flag_names[j].name) ? flag_names[j].flag : 0;
	}
	return flags;
}

static void read_node(struct json_object *record, void *context)
{
	struct node_infos *nodes = context;

	*ARRAY_PUSH(nodes->items, nodes->count) = (struct node_info){
		.name = string_copy(slurm_query_text(record, "/name")),
		.hostname = string_copy(slurm_query_text(record, "/hostname")),
		.address = string_copy(slurm_query_text(record, "/address")),
		.reason = string_copy(slurm_query_text(record, "/reason")),
		.instance_id = string_copy(slurm_query_text(record, "/instance_id")),
		.instance_type = string_copy(slurm_query_text(record, "/instance_type")),
		.gres = string_copy(slurm_query_text(record, "/gres")),
		.flags = read_flags(json_object_object_get(record, "state")),
		.reserved = *slurm_query_text(record, "/reservation") != '\0',
		.port = slurm_query_number(record, "/port"),
		.cpus = slurm_query_number(record, "/cpus"),
		.sockets = slurm_query_number(record, "/sockets"),
		.cores = slurm_query_number(record, "/cores"),
		.threads = slurm_query_number(record, "/threads"),
		.allocated_cpus = slurm_query_number(record, "/alloc_cpus"),
		.started_s = slurm_query_number(record, "/slurmd_start_time"),
	};
}

enum slurm_result node_info_query(struct node_infos *nodes, const char *conf_path, const char *name,
				  struct buffer *error)
{
	return slurm_query_records(conf_path, "nodes", name, read_node, nodes, error);
}

bool node_info_parse(struct node_infos *nodes, const char *json)
{
	return slurm_query_parse_records(json, "nodes", read_node, nodes);
}

void node_info_mark_static(struct node_infos *nodes, const struct conf *conf)
{
	AUTO_NODES struct nodes listed = {0};

	nodes_read(&listed, conf, NULL);
	for (size_t i = 0; i < nodes->count; i++)
		if (nodes_find(&listed, nodes->items[i].name) != NULL)
			nodes->items[i].flags &= ~(unsigned)NODE_DYNAMIC;
}

void node_info_list_dynamic(const struct node_infos *nodes, struct list *names)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (node_info_is(&nodes->items[i], NODE_DYNAMIC))
			list_add(names, nodes->items[i].name);
	list_sort(names);
}

void node_info_free(struct node_infos *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		free(nodes->items[i].name);
		free(nodes->items[i].hostname);
		free(nodes->items[i].address);
		free(nodes->items[i].reason);
		free(nodes->items[i].instance_id);
		free(nodes->items[i].instance_type);
		free(nodes->items[i].gres);
	}
	free(nodes->items);
	*nodes = (struct node_infos){0};
}

bool node_info_is(const struct node_info *node, unsigned flags)
{
	return (node->flags & flags) != 0;
}

int node_info_set_state(const char *conf_path, const char *names, const char *state,
			const char *reason, struct buffer *error)
{
	AUTO_FREE char *setting = string_format("State=%s", state);
	/* scontrol takes one pair of quotes off, which must not be the text's own. */
	AUTO_FREE char *why = reason != NULL ? string_format("Reason=\"%s\"", reason) : NULL;

	return slurm_query_update(conf_path, "NodeName", names,
				  (const char *[]){setting, why, NULL}, error);
}

int node_info_set_states(const char *conf_path, const struct list *names, const char *state,
			 const char *reason, struct buffer *error)
{
	for (size_t done = 0; done < names->count; done += NODES_IN_ONE_COMMAND) {
		const struct list some = {names->items + done,
					  MIN(names->count - done, NODES_IN_ONE_COMMAND)};
		AUTO_FREE char *joined = list_join(&some, ",");

		if (node_info_set_state(conf_path, joined, state, reason, error) < 0)
			return -1;
	}
	return 0;
}

int node_info_set_address(const char *name, const char *address, struct buffer *error)
{
	AUTO_FREE char *setting = string_format("NodeAddr=%s", address);

	return slurm_query_update(NULL, "NodeName", name, (const char *[]){setting, NULL}, error);
}

int node_info_set_labels(const char *name, const char *features, const char *weight,
			 const char *instance_id, struct buffer *error)
{
	AUTO_FREE char *available = string_format("AvailableFeatures=%s", features);
	AUTO_FREE char *active = string_format("ActiveFeatures=%s", features);
	AUTO_FREE char *weighted = string_format("Weight=%s", weight);
	AUTO_FREE char *instance = string_format("InstanceId=%s", instance_id);

	return slurm_query_update(NULL, "NodeName", name,
				  (const char *[]){available, active, weighted, instance, NULL},
				  error);
}

int node_info_delete(const char *conf_path, const char *name, struct buffer *error)
{
	AUTO_FREE char *target = string_format("NodeName=%s", name);
	const char *argv[] = {"scontrol", "delete", target, NULL};

	return slurm_query(conf_path, argv, NULL, error) == SLURM_ANSWERED ? 0 : -1;
}

char *node_info_local_name(void)
{
	const char *argv[] = {"scontrol", "show", "aliases", NULL};
	AUTO_BUFFER struct buffer aliases = {0};

	if (slurm_query(NULL, argv, &aliases, NULL) != SLURM_ANSWERED || aliases.length == 0)
		return NULL;
	return string_copy_part(aliases.data, strcspn(aliases.data, " \n"));
}
