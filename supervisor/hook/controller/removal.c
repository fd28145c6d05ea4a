/* Removing the dynamic nodes that are gone for good. */
#include "hook/controller/removal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/drain_reason.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/node_tag.h"
#include "hook/common/roster.h"
#include "hook/common/settings.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

struct rules {
	int64_t delay_ms; /* 0 is never */
	struct list initial_reasons;
	const struct conf *conf;
	struct jobs jobs;
	bool asked, answered;
};

static void read_rules(struct rules *rules)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *layer = hook_sources(live != NULL ? live : "/", ROSTER_WATCH);
	AUTO_SETTINGS struct settings settings = settings_load(layer);

	rules->delay_ms = settings.remove_after_ms;
	node_settings_initial_reasons(layer, &rules->initial_reasons);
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

static const char *find_reason_to_keep(struct rules *rules, const struct node_info *node)
{
	AUTO_FREE char *reason = drain_reason_given(node);

	if (drain_reason_is_foreign(node) && !list_has(&rules->initial_reasons, reason))
		return "someone has taken it out of service, which must hold if it returns";
	if (is_named_in(rules->conf, node->name))
		return "slurm.conf names it, and slurmctld would not start without it";
	if (node->reserved)
		return "it is in a reservation";
	if (!rules->asked)
		rules->answered = jobs_query(&rules->jobs, LIVE_CONF, NULL, NULL) == SLURM_ANSWERED;
	rules->asked = true;
	for (size_t i = 0; i < rules->jobs.count; i++)
		if (hostlist_contains(rules->jobs.items[i].nodes, node->name) ||
		    hostlist_contains(rules->jobs.items[i].required, node->name))
			return "a job is on it or asks for it by name";
	return rules->answered ? NULL : "the queue cannot be asked";
}

static void remove_node(struct absence *absence, struct rules *rules, const struct node_info *node)
{
	const char *why_kept = find_reason_to_keep(rules, node);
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

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct absence *)a)->name, ((const struct absence *)b)->name);
}

static void replace(struct absences *absences, const struct absences *fresh)
{
	for (size_t i = 0; i < absences->count; i++) {
		free(absences->items[i].name);
		free(absences->items[i].why_kept);
	}
	free(absences->items);
	*absences = *fresh;
	if (absences->count > 1)
		qsort(absences->items, absences->count, sizeof(struct absence), compare);
}

void removal_advance(struct absences *absences, const struct node_infos *infos,
		     const struct conf *conf)
{
	struct rules rules = {.conf = conf};
	struct absences fresh = {0};

	for (size_t i = 0; i < infos->count; i++) {
		const struct absence key = {.name = infos->items[i].name}, *known = NULL;
		struct absence *absence;

		if (!is_away(&infos->items[i]))
			continue;
		if (fresh.count == 0)
			read_rules(&rules);
		if (absences->count > 0)
			known = bsearch(&key, absences->items, absences->count, sizeof(key),
					compare);
		absence = ARRAY_PUSH(fresh.items, fresh.count);
		*absence = (struct absence){string_copy(key.name),
					    known != NULL ? known->since_ms : clock_now_ms(),
					    string_copy(known != NULL ? known->why_kept : NULL)};
		if (clock_now_ms() >= clock_deadline(absence->since_ms, rules.delay_ms))
			remove_node(absence, &rules, &infos->items[i]);
	}
	replace(absences, &fresh);
	list_free(&rules.initial_reasons);
	jobs_free(&rules.jobs);
}
