/* The service slurm-roster. It polls the controller's nodes, since Slurm has no event for a node
 * that joins. It writes the roster, tells slurm-link how Slurm sees each node, and removes the
 * dynamic nodes that are gone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/node_tag.h"
#include "hook/common/roster.h"
#include "hook/common/settings.h"
#include "hook/common/standby.h"
#include "hook/common/syncer_key.h"
#include "hook/controller/connected.h"
#include "hook/controller/duplicate_jobid.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/syncer.h"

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
	char *last_error;
	/* These are not stored: a restart only makes the nodes wait longer. */
	struct absence {
		char *name;
		int64_t since_ms;
		char *why_kept; /* as last logged */
	} *absences;
	size_t absence_count;
};

/* What one poll has found. */
struct cluster {
	struct conf conf;
	struct node_infos nodes;
	struct connected connected;
	struct jobs jobs;
	bool jobs_asked, jobs_answered;
	int64_t remove_after_ms; /* 0 is never */
	struct list initial_reasons;
};

/* The queue can be large, so it is read only if it is needed, and once in a poll. */
static bool query_jobs(struct cluster *cluster)
{
	if (!cluster->jobs_asked)
		cluster->jobs_answered =
			jobs_query(&cluster->jobs, LIVE_CONF, NULL, NULL) == SLURM_ANSWERED;
	cluster->jobs_asked = true;
	return cluster->jobs_answered;
}

/* A group with no nodes left keeps its partition while that has jobs. Removing it would lose the
 * jobs, or else hold every later change. */
static void keep_groups_with_jobs(struct cluster *cluster, struct roster *roster)
{
	for (size_t i = 0; i < cluster->conf.count; i++) {
		const char *set = conf_line_name(&cluster->conf.lines[i], "NodeSet");
		const char *group = set != NULL && text_starts(set, ROSTER_SET_PREFIX)
					    ? set + strlen(ROSTER_SET_PREFIX)
					    : NULL;

		if (group != NULL && roster_find_group(roster, group) == NULL &&
		    (!query_jobs(cluster) || jobs_any_in_partition(&cluster->jobs, group)))
			roster_add_group(roster, group, NULL);
	}
}

static void gather(struct cluster *cluster, struct roster_texts *texts)
{
	AUTO_ROSTER struct roster roster = {0};

	for (size_t i = 0; i < cluster->nodes.count; i++) {
		const struct node_info *node = &cluster->nodes.items[i];
		bool dynamic = node_info_is(node, NODE_DYNAMIC);
		AUTO_NODE_TAG struct node_tag tag = {0};

		connected_read_tag(&cluster->connected, node, &tag);
		if (dynamic || *tag.switch_path != '\0')
			roster_place(&roster, node->name, tag.switch_path, tag.joined);
		if (*tag.group != '\0')
			roster_add_group(&roster, tag.group, dynamic ? NULL : node->name);
	}
	connected_store(&cluster->connected);
	keep_groups_with_jobs(cluster, &roster);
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

/* Dynamic nodes that others made, such as those of a cloud, have no tag. */
static bool is_away(const struct node_info *node)
{
	AUTO_NODE_TAG struct node_tag tag = {0};

	return (node_info_is(node, NODE_NOT_RESPONDING) || drain_reason_is(node, REASON_STOPPED)) &&
	       node_info_is(node, NODE_DYNAMIC) && node_tag_read(&tag, node->instance_id);
}

static bool is_named_in(const struct conf *conf, const char *name)
{
	for (size_t i = 0; i < conf->count; i++) {
		const char *members = conf_line_get(&conf->lines[i], "Nodes");

		if (members != NULL && hostlist_contains(members, name))
			return true;
	}
	return false;
}

static const char *find_reason_to_keep(struct cluster *cluster, const struct node_info *node)
{
	AUTO_FREE char *reason = drain_reason_given(node);

	if (drain_reason_is_foreign(node) && !list_has(&cluster->initial_reasons, reason))
		return "someone has taken it out of service, which must hold if it returns";
	if (is_named_in(&cluster->conf, node->name))
		return "slurm.conf names it, and slurmctld would not start without it";
	if (node->reserved)
		return "it is in a reservation";
	if (!query_jobs(cluster))
		return "the queue cannot be asked";
	for (size_t i = 0; i < cluster->jobs.count; i++)
		if (hostlist_contains(cluster->jobs.items[i].nodes, node->name) ||
		    hostlist_contains(cluster->jobs.items[i].required, node->name))
			return "a job is on it or asks for it by name";
	return NULL;
}

static void remove_node(struct absence *absence, struct cluster *cluster,
			const struct node_info *node)
{
	const char *why_kept = find_reason_to_keep(cluster, node);
	AUTO_BUFFER struct buffer answer = {0};

	if (why_kept == NULL && node_info_delete(LIVE_CONF, node->name, &answer) == 0) {
		fprintf(stderr, "removed %s, which has been gone for %jd s\n", node->name,
			(intmax_t)(clock_now_ms() - absence->since_ms) / 1000);
		return;
	}
	why_kept = why_kept != NULL ? why_kept : buffer_text(&answer);
	if (!text_equal(why_kept, absence->why_kept))
		fprintf(stderr, "%s is gone, but stays: %s\n", node->name, why_kept);
	string_replace(&absence->why_kept, why_kept);
}

static int compare_absences(const void *a, const void *b)
{
	return strcmp(((const struct absence *)a)->name, ((const struct absence *)b)->name);
}

static void read_removal_settings(struct cluster *cluster)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *layer = hook_sources(live != NULL ? live : "/", ROSTER_WATCH);
	AUTO_SETTINGS struct settings settings = settings_load(layer);

	cluster->remove_after_ms = settings.remove_after_ms;
	node_settings_initial_reasons(layer, &cluster->initial_reasons);
}

/* Records which nodes are away, and deletes those that have been away for long enough. */
static void remove_absent(struct inventory *inventory, struct cluster *cluster)
{
	struct absence *former = inventory->absences;
	size_t former_count = inventory->absence_count;

	inventory->absences = NULL;
	inventory->absence_count = 0;
	if (former_count > 1)
		qsort(former, former_count, sizeof(*former), compare_absences);
	for (size_t i = 0; i < cluster->nodes.count; i++) {
		const struct node_info *node = &cluster->nodes.items[i];
		const struct absence key = {.name = node->name}, *known = NULL;
		struct absence *absence;

		if (!is_away(node))
			continue;
		if (inventory->absence_count == 0)
			read_removal_settings(cluster);
		if (former_count > 0)
			known = bsearch(&key, former, former_count, sizeof(key), compare_absences);
		absence = ARRAY_PUSH(inventory->absences, inventory->absence_count);
		*absence = (struct absence){string_copy(key.name),
					    known != NULL ? known->since_ms : clock_now_ms(),
					    string_copy(known != NULL ? known->why_kept : NULL)};
		if (clock_now_ms() >= clock_deadline(absence->since_ms, cluster->remove_after_ms))
			remove_node(absence, cluster, node);
	}
	for (size_t i = 0; i < former_count; i++) {
		free(former[i].name);
		free(former[i].why_kept);
	}
	free(former);
}

/* A syncer that has been turned off would never lift its drains. */
static void lift_abandoned_drains(const struct node_infos *nodes)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (drain_reason_is_syncers(&nodes->items[i]) &&
		    !file_exists(SYNCER_DIRECTORY "/" SYNCER_KEY_FILE))
			drain_reason_lift_syncers(&nodes->items[i]);
}

static void poll_nodes(struct inventory *inventory)
{
	struct cluster cluster = {0};
	struct roster_texts texts = {0};

	if (conf_read_live(&cluster.conf, NULL) == 0 &&
	    endpoint_probe_controller(&cluster.conf, NULL) == SLURM_ANSWERED &&
	    node_info_query(&cluster.nodes, LIVE_CONF, NULL, NULL) == SLURM_ANSWERED) {
		node_info_mark_static(&cluster.nodes, &cluster.conf);
		connected_read(&cluster.connected, &cluster.nodes);
		connected_end_displaced(&cluster.connected, &cluster.nodes, &cluster.conf);
		gather(&cluster, &texts);
		write_when_steady(inventory, &texts);
		duplicate_jobid_undrain(&cluster.nodes);
		lift_abandoned_drains(&cluster.nodes);
		remove_absent(inventory, &cluster);
	}
	conf_free(&cluster.conf);
	node_info_free(&cluster.nodes);
	connected_free(&cluster.connected);
	jobs_free(&cluster.jobs);
	list_free(&cluster.initial_reasons);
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
		if (!standby_holds_lock()) {
			/* A takeover starts on the last save, as a start after a kill does. */
			duplicate_jobid_note_start();
			pause_ms = PAUSE_MS;
			continue;
		}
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
