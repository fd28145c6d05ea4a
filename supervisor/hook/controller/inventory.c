/* The service slurm-roster. It polls the controller's nodes, since Slurm has no event for a node
 * that joins. It writes the roster, and removes the dynamic nodes that are gone. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/node_tag.h"
#include "hook/common/roster.h"
#include "hook/controller/duplicate_jobid.h"
#include "hook/controller/removal.h"
#include "hook/slurm/client/jobs.h"
#include "lib/base/clock.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

#define TOPOLOGY_FILE ROSTER_DIRECTORY "/" ROSTER_TOPOLOGY
#define GROUPS_FILE ROSTER_DIRECTORY "/" ROSTER_GROUPS

enum {
	PAUSE_MS = 2000,
	PAUSE_WITHOUT_TAGS_MS = 5000,
	PAUSE_FOR_EACH_MS_ASKED = 20, /* so that a large cluster is asked less often */
	LONGEST_PAUSE_MS = 15000,
	LONGEST_SETTLING_MS = 30000,
};

struct roster_texts {
	struct buffer topology, groups;
};

struct inventory {
	struct roster_texts seen; /* at the last poll */
	int64_t unwritten_since_ms;
	struct absences absences;
	char *last_error;
};

/* A group with no nodes left keeps its partition while that has jobs. Removing it would lose the
 * jobs, or else hold every later change. */
static void keep_groups_with_jobs(const struct conf *conf, struct roster *roster)
{
	AUTO_JOBS struct jobs jobs = {0};
	bool asked = false, answered = false;

	for (size_t i = 0; i < conf->count; i++) {
		const char *set = conf_line_name(&conf->lines[i], "NodeSet");
		const char *group = set != NULL && text_starts(set, ROSTER_SET_PREFIX)
					    ? set + strlen(ROSTER_SET_PREFIX)
					    : NULL;

		if (group == NULL || roster_find_group(roster, group) != NULL)
			continue;
		answered = asked ? answered
				 : jobs_query(&jobs, LIVE_CONF, NULL, NULL) == SLURM_ANSWERED;
		asked = true;
		if (!answered || jobs_any_in_partition(&jobs, group))
			roster_add_group(roster, group, NULL);
	}
}

static void gather(const struct node_infos *infos, const struct conf *conf,
		   struct roster_texts *texts)
{
	AUTO_ROSTER struct roster roster = {0};

	for (size_t i = 0; i < infos->count; i++) {
		const struct node_info *node = &infos->items[i];
		bool dynamic = node_info_is(node, NODE_DYNAMIC);
		AUTO_NODE_TAG struct node_tag tag = {0};

		node_tag_read(&tag, node->instance_id);
		if (dynamic || *tag.switch_path != '\0')
			roster_place(&roster, node->name, tag.switch_path, tag.joined);
		if (*tag.group != '\0')
			roster_add_group(&roster, tag.group, dynamic ? NULL : node->name);
	}
	keep_groups_with_jobs(conf, &roster);
	roster_format(&roster, &texts->topology, &texts->groups);
}

static bool is_written(const char *name, const struct buffer *text)
{
	AUTO_BUFFER struct buffer written = {0};

	state_file_read(ON_VOLUME, name, &written);
	return buffer_equal(&written, text);
}

static int write_file(const char *name, const struct buffer *text, struct buffer *error)
{
	if (text->length > 0)
		return state_file_write(ON_VOLUME, name, text, error);
	state_file_remove(ON_VOLUME, name);
	return 0;
}

/* So that nodes that join together make one change, the files are written only once a poll finds
 * nothing new. */
static void write_when_steady(struct inventory *inventory, struct roster_texts *texts)
{
	bool steady = buffer_equal(&texts->topology, &inventory->seen.topology) &&
		      buffer_equal(&texts->groups, &inventory->seen.groups);
	AUTO_BUFFER struct buffer error = {0};

	buffer_free(&inventory->seen.topology);
	buffer_free(&inventory->seen.groups);
	inventory->seen = *texts;
	if (is_written(TOPOLOGY_FILE, &texts->topology) &&
	    is_written(GROUPS_FILE, &texts->groups)) {
		inventory->unwritten_since_ms = 0;
		return;
	}
	if (inventory->unwritten_since_ms == 0)
		inventory->unwritten_since_ms = clock_now_ms();
	if (!steady && clock_now_ms() - inventory->unwritten_since_ms < LONGEST_SETTLING_MS)
		return;
	if (write_file(TOPOLOGY_FILE, &texts->topology, &error) == 0 &&
	    write_file(GROUPS_FILE, &texts->groups, &error) == 0)
		inventory->unwritten_since_ms = 0;
	else if (!text_equal(error.data, inventory->last_error))
		fprintf(stderr, "%s\n", error.data);
	string_replace(&inventory->last_error, error.data);
}

static void poll_nodes(struct inventory *inventory)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};
	struct roster_texts texts = {0};

	if (conf_read_live(&conf, &ignored) < 0 ||
	    endpoint_probe_controller(&conf, NULL) != SLURM_ANSWERED ||
	    node_info_query(&infos, LIVE_CONF, NULL, NULL) != SLURM_ANSWERED)
		return;
	node_info_mark_static(&infos, &conf);
	gather(&infos, &conf, &texts);
	write_when_steady(inventory, &texts);
	duplicate_jobid_undrain(&infos);
	removal_advance(&inventory->absences, &infos, &conf);
}

int inventory_service(char **argv)
{
	static struct inventory inventory;
	int64_t pause_ms = PAUSE_MS, took_ms = 0;

	(void)argv;
	for (;;) {
		int64_t began_ms, former_ms = took_ms;
		bool any;

		clock_sleep(pause_ms);
		began_ms = clock_now_ms();
		poll_nodes(&inventory);
		took_ms = clock_now_ms() - began_ms;
		any = inventory.seen.topology.length + inventory.seen.groups.length > 0;
		/* One slow answer, as during a reconfigure, says nothing of the size. */
		pause_ms = MIN(took_ms, former_ms) * PAUSE_FOR_EACH_MS_ASKED;
		pause_ms = MIN(pause_ms, LONGEST_PAUSE_MS);
		pause_ms = MAX(pause_ms, any ? PAUSE_MS : PAUSE_WITHOUT_TAGS_MS);
	}
}
