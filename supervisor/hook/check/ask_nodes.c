/* On the controller: having each connected container check the candidate, through slurm-link. */
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/common/bundle.h"
#include "hook/common/drain_reason.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/node_tag.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/dict.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

/* Beside a generation's files if it takes a restart. */
#define RESTART_NOTE GENERATION_NOTES "/restart"

enum {
	FOLLOW_TIMEOUT_MS = 10000,
	FOLLOW_POLL_MS = 20,
	ANSWERS_TIMEOUT_MS = 45000, /* for two offers, as another check may come first */
	SERVICE_TIMEOUT_MS = 3000,
	RETRY_MS = 100,
	MOST_REASONS = 10,
	LONGEST_HOST_LIST = 200,
};

struct asking {
	struct review *review;
	struct buffer answers;
	struct node_infos infos;
	struct dict by_name; /* of those */
	bool queried;
};

struct reasons {
	struct reason {
		char *text;
		struct list nodes;
	} *items;
	size_t count;
};

void ask_nodes_to_wait(const struct review *review)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};
	char source[DIGEST_SIZE];

	if (!review->needs_rehearsal || review->hook->offline || review->hook->dry_run ||
	    !text_equal(review->hook->watch, "slurm"))
		return;
	bundle_source_digest(review->hook->candidate, source);
	record_put(&request, "kind", "pending");
	record_put(&request, "source", source);
	link_call(&request, SERVICE_TIMEOUT_MS, &reply);
}

/* Listing the nodes is slow on a large cluster, so it is done only when it matters. */
static void query_nodes(struct asking *asking)
{
	AUTO_FREE char *path = path_join(asking->review->now.directory, SLURM_CONF);

	if (asking->queried)
		return;
	asking->queried = true;
	if (endpoint_probe_controller(&asking->review->now.conf, NULL) == SLURM_ANSWERED)
		node_info_query(&asking->infos, path, NULL, NULL);
	for (size_t i = 0; i < asking->infos.count; i++)
		dict_put(&asking->by_name, asking->infos.items[i].name, &asking->infos.items[i]);
}

/* Adds the nodes that answer Slurm, and have no connection. */
static void list_unasked(struct asking *asking, bool only_configless, struct list *names)
{
	AUTO_LIST struct list members = {0};

	record_get_list(&asking->answers, "member", &members);
	list_sort(&members);
	query_nodes(asking);
	for (size_t i = 0; i < asking->infos.count; i++) {
		const struct node_info *node = &asking->infos.items[i];

		if (!node_info_is(node, NODE_DOWN | NODE_FUTURE | NODE_POWERED_DOWN |
						NODE_NOT_RESPONDING) &&
		    (node->started_s > 0 || node_info_is(node, NODE_DYNAMIC) ||
		     !node_info_is(node, NODE_UNKNOWN)) &&
		    !list_sorted_has(&members, node->name) &&
		    !(only_configless && text_equal(node->instance_type, MOUNTED_INSTANCE_TYPE)))
			list_add(names, node->name);
	}
}

static bool service_is_expected(void)
{
	AUTO_FREE char *state = init_client_status_value("/services/" LINK_SERVICE "/state");

	return *state != '\0' && !text_equal(state, "stopped") && !text_equal(state, "waiting");
}

/* A service that has just started says so, as the nodes have yet to find it. */
static bool is_too_soon(struct asking *asking)
{
	AUTO_LIST struct list unasked = {0};

	if (record_get(&asking->answers, "young") != NULL)
		list_unasked(asking, false, &unasked);
	return unasked.count > 0;
}

/* A harmless change can trouble only a container whose Slurm may not know the key. */
static void collect_answers(struct asking *asking)
{
	const struct review *review = asking->review;
	struct hook *hook = review->hook;
	int64_t give_up_ms = clock_now_ms() + SERVICE_TIMEOUT_MS;
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "kind", "offer");
	record_put_number(&request, "harmless", !review->needs_rehearsal);
	record_put_number(&request, "fresh", hook->push || hook->dry_run);
	record_put_number(&request, "held", hook->holds.length > 0);
	bundle_read(&request, hook->candidate, "compute");
	for (;; clock_sleep(RETRY_MS)) {
		buffer_free(&asking->answers);
		if (link_call(&request, ANSWERS_TIMEOUT_MS, &asking->answers) == 0) {
			if (!is_too_soon(asking))
				return;
		} else if (!service_is_expected()) {
			return;
		} else if (clock_now_ms() >= give_up_ms) {
			buffer_line(
				&hook->warnings,
				"no node has checked the change, because the service " LINK_SERVICE
				" does not answer");
			return;
		}
	}
}

/* If Slurm cannot be asked, every refusal counts. */
static bool refusal_counts(struct asking *asking, const struct buffer *answer)
{
	const struct node_info *node;

	if (!text_equal(record_get(answer, "role"), "compute"))
		return true;
	query_nodes(asking);
	node = dict_get(&asking->by_name, record_get(answer, LINK_NODE));
	if (node == NULL)
		return asking->infos.count == 0;
	return !node_info_is(node, NODE_OUT_OF_SERVICE) || drain_reason_is(node, REASON_CORDON);
}

/* A node has seen slurm.conf with its Includes merged in. The caller frees the result. */
static char *in_users_terms(const struct conf *conf, const char *reason)
{
	const struct conf_line *line = NULL;
	char *rest = NULL;

	if (text_starts(reason, SLURM_CONF ":") && reason[strlen(SLURM_CONF ":")] != ' ')
		line = conf_line_at(conf, strtoul(reason + strlen(SLURM_CONF ":"), &rest, 10));
	return line != NULL ? string_format("%s:%zu%s", line->file, line->number, rest)
			    : string_copy(reason);
}

static void add_reason(struct reasons *reasons, char *text, const char *node)
{
	struct reason *reason = reasons->items;

	while (reason < reasons->items + reasons->count && !text_equal(reason->text, text))
		reason++;
	if (reason == reasons->items + reasons->count) {
		reason = ARRAY_PUSH(reasons->items, reasons->count);
		reason->text = string_copy(text);
	}
	list_add(&reason->nodes, node);
	free(text);
}

/* The caller frees it. */
static char *name_nodes(struct list *nodes)
{
	AUTO_FREE char *compressed = hostlist_compress(nodes);

	list_sort(nodes);
	return nodes->count > 8 && strlen(compressed) <= LONGEST_HOST_LIST ? string_copy(compressed)
									   : list_summary(nodes);
}

static void hold_for_refusals(struct asking *asking)
{
	struct buffer *holds = &asking->review->hook->holds;
	AUTO_BUFFER struct buffer answer = {0};
	struct reasons reasons = {0};

	for (size_t offset = 0;
	     record_next_section(&asking->answers, LINK_NODE, &offset, &answer);) {
		AUTO_LIST struct list lines = list_of(record_get(&answer, "refusal"), "\n");

		for (size_t i = 0; i < lines.count && refusal_counts(asking, &answer); i++)
			add_reason(&reasons,
				   in_users_terms(&asking->review->next.conf, lines.items[i]),
				   record_get(&answer, LINK_NODE));
	}
	for (size_t i = 0; i < reasons.count; i++) {
		AUTO_FREE char *names = name_nodes(&reasons.items[i].nodes);

		if (i < MOST_REASONS)
			buffer_line(holds, "%s would refuse it: %s", names, reasons.items[i].text);
		free(reasons.items[i].text);
		list_free(&reasons.items[i].nodes);
	}
	if (reasons.count > MOST_REASONS)
		buffer_line(holds, "the nodes give %zu more reasons", reasons.count - MOST_REASONS);
	free(reasons.items);
}

/* slurmctld sends out no config when it restarts, so only slurm-link can take the nodes along. */
static void hold_for_stranded_nodes(struct asking *asking)
{
	const struct review *review = asking->review;
	AUTO_LIST struct list unasked = {0};
	AUTO_FREE char *names = NULL;
	const char *wiring = NULL;

	FOR_EACH(const char, name, &review->guarded)
		if (keys_find(name) != NULL && keys_find(name)->class == KEY_WIRING &&
		    !changes_need_force(name))
			wiring = name;
	if (wiring == NULL ||
	    !conf_has_option(&review->now.conf, "SlurmctldParameters", "enable_configless"))
		return;
	list_unasked(asking, true, &unasked);
	names = name_nodes(&unasked);
	if (unasked.count > 0)
		conf_say(conf_find(&review->next.conf, wiring), &review->hook->holds,
			 "a new %s would cut off the configless nodes that have no connection "
			 "to " LINK_SERVICE ": %s",
			 wiring, names);
}

static void note_missing_answers(const struct asking *asking, const char *key, const char *why)
{
	AUTO_LIST struct list nodes = {0};
	AUTO_FREE char *names = NULL;

	record_get_list(&asking->answers, key, &nodes);
	names = name_nodes(&nodes);
	if (nodes.count > 0 && asking->review->needs_rehearsal)
		buffer_line(&asking->review->hook->notes, "not checked by %s, which %s", names,
			    why);
}

void ask_nodes_check(struct review *review)
{
	AUTO_FREE char *note = hook_beside(review->hook->candidate, RESTART_NOTE);
	struct asking asking = {.review = review};

	if (!review->has_now)
		return;
	collect_answers(&asking);
	hold_for_refusals(&asking);
	hold_for_stranded_nodes(&asking);
	if (review->guarded.count > 0)
		file_write_text(note, "", 0644);
	note_missing_answers(&asking, "silent", "did not answer");
	note_missing_answers(&asking, "unasked", "never connected");
	buffer_free(&asking.answers);
	dict_free(&asking.by_name);
	node_info_free(&asking.infos);
}

static bool any_has_yet_to_follow(const char *source)
{
	struct json_object *cluster = status_of_cluster(),
			   *nodes = json_object_object_get(cluster, "nodes");
	bool any = false;

	if (json_object_is_type(nodes, json_type_object)) {
		json_object_object_foreach(nodes, name, node) {
			const char *state = json_get_text(node, "state", "");

			(void)name;
			any |= text_equal(json_get_text(node, "mounted", ""), "false") &&
			       (text_equal(state, "behind") ||
				(text_equal(state, "current") &&
				 !text_starts(source, json_get_text(node, "applied", "-"))));
		}
	}
	json_object_put(cluster);
	return any;
}

void ask_nodes_await_restart(const struct hook *hook)
{
	AUTO_FREE char *note = hook_beside(hook->candidate, RESTART_NOTE);
	int64_t end_ms = clock_now_ms() + FOLLOW_TIMEOUT_MS;
	char source[DIGEST_SIZE];

	if (!file_exists(note))
		return;
	bundle_source_digest(hook->candidate, source);
	while (clock_now_ms() < end_ms && any_has_yet_to_follow(source))
		clock_sleep(FOLLOW_POLL_MS);
}
