/* The service slurm-roster: asks the controller what its nodes declare, and writes that down. Slurm
 * has no event for a node that joins. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hook/check/impact.h"
#include "hook/common/commands.h"
#include "hook/common/node_tag.h"
#include "hook/common/roster.h"
#include "hook/controller/duplicate_jobid.h"
#include "hook/controller/removal.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

enum {
	PAUSE_MS = 2000,
	PAUSE_WITHOUT_BADGES_MS = 5000,
	PAUSE_FOR_EACH_MS_ASKED = 20, /* so that a large cluster is asked less often */
	LONGEST_PAUSE_MS = 15000,
	LONGEST_SETTLING_MS = 30000,
};

struct facts {
	struct buffer topology, groups;
};

struct survey {
	struct facts seen; /* at the last look */
	int64_t unwritten_since_ms;
	struct absences absences;
	char *complaint;
};

/* Without its partition, a group's pending jobs would be lost, or else hold every later change. */
static void keep_groups_with_jobs(const struct conf *conf, struct list *members)
{
	AUTO_JOBS struct jobs jobs = {0};
	bool asked = false, answered = false;

	for (size_t i = 0; i < conf->count; i++) {
		const char *set = conf_line_name(&conf->lines[i], "NodeSet");
		const char *group = set != NULL && text_starts(set, ROSTER_SET_PREFIX)
					    ? set + strlen(ROSTER_SET_PREFIX)
					    : NULL;
		bool busy = false;

		if (group == NULL || list_has(members, group))
			continue;
		answered = asked ? answered : jobs_ask(&jobs, LIVE_CONF) == ASK_ANSWERED;
		asked = true;
		for (size_t j = 0; j < jobs.count; j++)
			busy |= job_is_in_partition(&jobs.items[j], group);
		if (busy || !answered)
			list_add(members, group);
	}
}

/* `members` has "GROUP" for each group, and "GROUP NODE" for each static node in one. */
static void write_groups(struct list *members, struct buffer *text)
{
	list_sort_unique(members);
	for (size_t i = 0; i < members->count; i++) {
		const char *node = strchr(members->items[i], ' ');

		buffer_printf(text, "%s%s", node == NULL && i > 0 ? "\n" : "",
			      node != NULL ? node : members->items[i]);
	}
	buffer_add(text, members->count > 0 ? "\n" : "");
}

static void gather(const struct shown *shown, const struct conf *conf, struct facts *facts)
{
	AUTO_LIST struct list placements = {0};
	AUTO_LIST struct list members = {0};

	for (size_t i = 0; i < shown->count; i++) {
		const struct shown_node *node = &shown->items[i];
		bool dynamic = shown_is_dynamic(node);
		AUTO_NODE_TAG struct node_tag badge = {0};

		node_tag_read(&badge, node->line);
		if (dynamic || *badge.switch_path != '\0')
			list_adopt(&placements, string_format("%s %s #%s", node->name,
							      badge.switch_path, badge.joined));
		if (*badge.group != '\0')
			list_add(&members, badge.group);
		if (*badge.group != '\0' && !dynamic)
			list_adopt(&members, string_format("%s %s", badge.group, node->name));
	}
	list_sort_unique(&members);
	keep_groups_with_jobs(conf, &members);
	write_groups(&members, &facts->groups);
	list_sort(&placements);
	for (size_t i = 0; i < placements.count; i++)
		buffer_printf(&facts->topology, "%s\n", placements.items[i]);
}

static char *file_path(const char *name)
{
	AUTO_FREE char *directory = volume_path(ROSTER_DIRECTORY);

	return path_join(directory, name);
}

static bool is_written(const char *name, const struct buffer *text)
{
	AUTO_FREE char *path = file_path(name);
	AUTO_BUFFER struct buffer written = {0};

	file_read(path, &written);
	return buffer_equal(&written, text);
}

/* The draft lies outside the directory, where the watch would read it. */
static int write_file(const char *name, const struct buffer *text, struct buffer *error)
{
	AUTO_FREE char *path = file_path(name);
	AUTO_FREE char *directory = path_parent(path);
	AUTO_FREE char *draft = volume_path("." ROSTER_DIRECTORY);

	if (volume_prepare(error) < 0)
		return -1;
	if (text->length == 0)
		unlink(path);
	else if (directory_make(directory, 0755) < 0 ||
		 file_write_durably(draft, text->data, text->length, 0644) < 0 ||
		 rename(draft, path) < 0)
		return buffer_line(error, "cannot write %s: %m", path);
	return 0;
}

/* Nodes that join together make one change: it waits until a look finds nothing new. */
static void settle(struct survey *survey, struct facts *facts)
{
	bool steady = buffer_equal(&facts->topology, &survey->seen.topology) &&
		      buffer_equal(&facts->groups, &survey->seen.groups);
	AUTO_BUFFER struct buffer error = {0};

	buffer_free(&survey->seen.topology);
	buffer_free(&survey->seen.groups);
	survey->seen = *facts;
	if (is_written(ROSTER_TOPOLOGY, &facts->topology) &&
	    is_written(ROSTER_GROUPS, &facts->groups)) {
		survey->unwritten_since_ms = 0;
		return;
	}
	if (survey->unwritten_since_ms == 0)
		survey->unwritten_since_ms = clock_now_ms();
	if (!steady && clock_now_ms() - survey->unwritten_since_ms < LONGEST_SETTLING_MS)
		return;
	if (write_file(ROSTER_TOPOLOGY, &facts->topology, &error) == 0 &&
	    write_file(ROSTER_GROUPS, &facts->groups, &error) == 0)
		survey->unwritten_since_ms = 0;
	else if (!text_equal(error.data, survey->complaint))
		fprintf(stderr, "%s\n", error.data);
	string_replace(&survey->complaint, error.data);
}

static void look(struct survey *survey)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_SHOWN struct shown shown = {0};
	struct facts facts = {0};

	if (conf_read_live(&conf, &ignored) < 0 || ask_controller_port(&conf) != ASK_ANSWERED ||
	    shown_ask(&shown, LIVE_CONF, NULL) != ASK_ANSWERED)
		return;
	shown_mark_listed(&shown, &conf);
	gather(&shown, &conf, &facts);
	settle(survey, &facts);
	rewind_mend(&shown);
	removal_advance(&survey->absences, &shown, &conf);
}

int roster_survey(char **argv)
{
	static struct survey survey;
	int64_t pause_ms = PAUSE_MS, took_ms = 0;

	(void)argv;
	for (;;) {
		int64_t began_ms, former_ms = took_ms;
		bool any;

		clock_sleep(pause_ms);
		began_ms = clock_now_ms();
		look(&survey);
		took_ms = clock_now_ms() - began_ms;
		any = survey.seen.topology.length + survey.seen.groups.length > 0;
		/* One slow answer, as during a reconfigure, says nothing of the size. */
		pause_ms = MIN(took_ms, former_ms) * PAUSE_FOR_EACH_MS_ASKED;
		pause_ms = MIN(pause_ms, LONGEST_PAUSE_MS);
		pause_ms = MAX(pause_ms, any ? PAUSE_MS : PAUSE_WITHOUT_BADGES_MS);
	}
}
