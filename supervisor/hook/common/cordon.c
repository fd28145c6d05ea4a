/* Applying a cordon, recording it on the volume, and lifting it. */
#include "hook/common/cordon.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/link_client.h"
#include "hook/common/standby.h"
#include "hook/slurm/client/partition_info.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

void cordon_add_partition(struct cordon *cordon, const char *name, const char *former_state)
{
	*ARRAY_PUSH(cordon->partitions, cordon->partition_count) =
		(struct cordoned_partition){string_copy(name), string_copy(former_state)};
}

static void clear_partitions(struct cordon *cordon)
{
	for (size_t i = 0; i < cordon->partition_count; i++) {
		free(cordon->partitions[i].name);
		free(cordon->partitions[i].former_state);
	}
	free(cordon->partitions);
	cordon->partitions = NULL;
	cordon->partition_count = 0;
}

void cordon_free(struct cordon *cordon)
{
	clear_partitions(cordon);
	list_free(&cordon->nodes);
}

/* The file has lines of "partition NAME STATE" and "node NAME". Its name is part of the volume's
 * format. */
static char *file_name(const struct cordon *cordon)
{
	return string_format("fence-%s", cordon->watch);
}

static void load(struct cordon *cordon)
{
	AUTO_FREE char *name = file_name(cordon);
	AUTO_BUFFER struct buffer text = {0};
	char *rest, *line;

	state_file_read(ON_VOLUME, name, &text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		const char *kind = strsep(&line, " ");
		char *state = line != NULL ? strrchr(line, ' ') : NULL;

		if (text_equal(kind, "partition") && state != NULL) {
			*state = '\0';
			cordon_add_partition(cordon, line, state + 1);
		} else if (text_equal(kind, "node") && line != NULL) {
			list_add(&cordon->nodes, line);
		}
	}
	list_sort(&cordon->nodes);
}

static int save(const struct cordon *cordon, struct buffer *error)
{
	AUTO_FREE char *name = file_name(cordon);
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < cordon->partition_count; i++)
		buffer_printf(&text, "partition %s %s\n", cordon->partitions[i].name,
			      cordon->partitions[i].former_state);
	for (size_t i = 0; i < cordon->nodes.count; i++)
		buffer_printf(&text, "node %s\n", cordon->nodes.items[i]);
	if (text.length > 0)
		return state_file_write(ON_VOLUME, name, &text, error);
	state_file_remove(ON_VOLUME, name);
	return 0;
}

static int query_nodes(const struct cordon *cordon, const char *conf_path, struct node_infos *infos,
		       struct buffer *error)
{
	AUTO_BUFFER struct buffer why = {0};

	if ((!cordon->every_node && cordon->nodes.count == 0) ||
	    node_info_query(infos, conf_path, NULL, &why) == SLURM_ANSWERED)
		return 0;
	return buffer_line(error, "the controller cannot be asked about its nodes: %s", why.data);
}

/* A node that is out of service already is left alone: lifting the cordon must not resume it. */
int cordon_apply(const struct cordon *cordon, const char *conf_path, struct buffer *error)
{
	const unsigned unusable =
		NODE_OUT_OF_SERVICE | NODE_POWERED_DOWN | NODE_FUTURE | NODE_UNKNOWN;
	AUTO_CORDON struct cordon recorded = {.watch = cordon->watch};
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_LIST struct list nodes = {0};

	if (query_nodes(cordon, conf_path, &infos, error) < 0)
		return -1;
	for (size_t i = 0; i < infos.count; i++)
		if ((cordon->every_node || list_sorted_has(&cordon->nodes, infos.items[i].name)) &&
		    !node_info_is(&infos.items[i], unusable))
			list_add(&nodes, infos.items[i].name);
	load(&recorded);
	list_extend(&recorded.nodes, &nodes);
	for (size_t i = 0; i < cordon->partition_count; i++)
		cordon_add_partition(&recorded, cordon->partitions[i].name,
				     cordon->partitions[i].former_state);
	if (save(&recorded, error) < 0)
		return -1;
	for (size_t i = 0; i < cordon->partition_count; i++)
		if (partition_info_set_state(conf_path, cordon->partitions[i].name, "INACTIVE",
					     error) < 0)
			return -1;
	return node_info_set_states(conf_path, &nodes, "DRAIN", REASON_CORDON, error);
}

/* Slurm pings a node at once only when it is resumed from DOWN, and DOWN would end its jobs. */
void cordon_release_node(const char *name)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (node_info_query(&infos, NULL, name, NULL) != SLURM_ANSWERED || infos.count == 0 ||
	    !drain_reason_is(infos.items, REASON_CORDON))
		return;
	if (node_info_is(infos.items, NODE_HAS_JOBS) && !node_info_is(infos.items, NODE_DOWN)) {
		node_info_set_state(NULL, name, "UNDRAIN", NULL, NULL);
	} else {
		node_info_set_state(NULL, name, "DOWN", REASON_CORDON, NULL);
		node_info_set_state(NULL, name, "RESUME", NULL, NULL);
	}
}

static bool is_inactive_by_config(const struct conf *conf, const char *partition)
{
	for (size_t i = 0; i < conf->count; i++) {
		const char *state = conf_line_get(&conf->lines[i], "State");

		if (text_equal(conf_line_name(&conf->lines[i], "PartitionName"), partition))
			return state != NULL && text_same_word(state, "INACTIVE");
	}
	return false;
}

static int lift_partitions(struct cordon *cordon, const struct conf *conf, struct buffer *error)
{
	AUTO_PARTITION_INFOS struct partition_infos infos = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (cordon->partition_count > 0 &&
	    partition_info_query(&infos, LIVE_CONF, &why) != SLURM_ANSWERED)
		return buffer_line(error, "the controller cannot be asked: %s", why.data);
	for (size_t i = 0; i < infos.count; i++) {
		const char *name = infos.items[i].name;

		if (!text_equal(infos.items[i].state, "INACTIVE") ||
		    is_inactive_by_config(conf, name))
			continue;
		for (size_t j = 0; j < cordon->partition_count; j++)
			if (text_equal(cordon->partitions[j].name, name) &&
			    partition_info_set_state(LIVE_CONF, name,
						     cordon->partitions[j].former_state, error) < 0)
				return -1;
	}
	clear_partitions(cordon);
	return 0;
}

/* A node is undrained only once it has a valid registration with the slurmctld that runs now. */
static int lift_nodes(struct cordon *cordon, struct buffer *error)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_LIST struct list ready = {0};
	AUTO_FREE char *summary = NULL;
	struct list waiting = {0};

	if (query_nodes(cordon, LIVE_CONF, &infos, error) < 0)
		return -1;
	for (size_t i = 0; i < infos.count; i++) {
		const struct node_info *node = &infos.items[i];
		bool registered = node->started_s > 0 && !node_info_is(node, NODE_INVALID_REG);

		/* If a node registers on its old config, Slurm replaces our reason. */
		if (list_sorted_has(&cordon->nodes, node->name) && node_info_is(node, NODE_DRAIN) &&
		    (drain_reason_is(node, REASON_CORDON) || drain_reason_is_mismatch(node)))
			list_add(registered ? &ready : &waiting, node->name);
	}
	list_free(&cordon->nodes);
	cordon->nodes = waiting;
	if (node_info_set_states(LIVE_CONF, &ready, "UNDRAIN", NULL, error) < 0)
		return -1;
	summary = list_summary(&ready);
	if (ready.count > 0)
		printf("back in service after the change: %s\n", summary);
	return 0;
}

/* A watch's `finally` command. It asks to be run again for as long as something is cordoned. It
 * follows each change, so it also has slurm-link look for a new config. */
int cordon_lift(char **argv)
{
	AUTO_CORDON struct cordon cordon = {.watch = argv[1] != NULL ? argv[1] : "slurm"};
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};

	link_wake();
	if (!standby_holds_lock())
		return VERDICT_HOLD;
	load(&cordon);
	if (cordon.partition_count + cordon.nodes.count == 0)
		return EXIT_SUCCESS;
	if (conf_read_live(&conf, &error) < 0 ||
	    endpoint_probe_controller(&conf, NULL) != SLURM_ANSWERED)
		return VERDICT_HOLD;
	if (lift_partitions(&cordon, &conf, &error) < 0 || lift_nodes(&cordon, &error) < 0 ||
	    save(&cordon, &error) < 0) {
		puts(error.data);
		return EXIT_FAILURE;
	}
	return cordon.nodes.count == 0 ? EXIT_SUCCESS : VERDICT_HOLD;
}
