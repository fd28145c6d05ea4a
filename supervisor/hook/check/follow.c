/* On a compute or login node with its own copy of the config: the parts of a change that must wait
 * until the controller runs it. The controller may be holding the change to protect jobs. */
#include <stdlib.h>
#include <string.h>

#include "hook/check/impact.h"
#include "hook/common/bundle.h"
#include "hook/common/identity.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

enum { VERDICT_TIME_MS = 1500, VERDICT_POLL_MS = 10 };

static bool changes_auth(const struct review *review)
{
	return list_has(&review->guarded, "AuthType");
}

/* Asks for the controller's settings if `listing` is given, and else for one node or all. */
struct request {
	struct buffer *listing;
	struct node_infos *infos;
	const char *node;
};

static enum slurm_result query_with(const struct config *config, struct request request,
				    struct buffer *error)
{
	AUTO_FREE char *path = path_join(config->directory, SLURM_CONF);
	enum slurm_result result = endpoint_probe_controller(&config->conf, error);

	if (result != SLURM_ANSWERED)
		return result;
	return request.listing != NULL ? daemon_info_config(request.listing, path, error)
				       : node_info_query(request.infos, path, request.node, error);
}

/* The controller is asked with the new files first: it may already be at a new port. */
static enum slurm_result query_either_way(const struct review *review, struct request request,
					  struct buffer *error)
{
	if (!changes_auth(review) && query_with(&review->next, request, NULL) == SLURM_ANSWERED)
		return SLURM_ANSWERED;
	return query_with(&review->now, request, error);
}

static void wait_for(const struct review *review, const struct conf_line *line, const char *what)
{
	conf_say(line, &review->hook->holds,
		 "%s waits until the controller runs it; its status says why it does not yet",
		 what);
}

/* A controller that has switched to another AuthType refuses requests made with the old. */
static bool controller_changed_auth(const struct review *review)
{
	return changes_auth(review) &&
	       endpoint_probe_controller(&review->next.conf, NULL) == SLURM_ANSWERED;
}

/* scontrol shows a renamed key under the name that it has in the controller's release. */
static char *running_value(const struct buffer *listing, const char *name)
{
	const struct key *key = keys_find(name);
	char *value = key != NULL ? daemon_info_get(listing, key->name) : NULL;

	return value == NULL && key != NULL && key->old_name != NULL
		       ? daemon_info_get(listing, key->old_name)
		       : value;
}

static bool follow_guarded(const struct review *review)
{
	AUTO_BUFFER struct buffer listing = {0};
	enum slurm_result result =
		query_either_way(review, (struct request){.listing = &listing}, NULL);
	bool refused = result == SLURM_FAILED || (result == SLURM_NOT_LISTENING &&
						  list_has(&review->guarded, "SlurmctldPort"));

	if (refused && controller_changed_auth(review))
		return true;
	for (size_t i = 0; i < review->guarded.count; i++) {
		const char *key = review->guarded.items[i];
		AUTO_FREE char *value = running_value(&listing, key);
		AUTO_FREE char *running = value != NULL ? keys_effective(key, value) : NULL;
		AUTO_FREE char *wanted =
			value != NULL ? keys_effective(key, keys_value(&review->next.conf, key))
				      : NULL;

		if (value == NULL || strcmp(running, wanted) != 0)
			wait_for(review, conf_find(&review->next.conf, key), key);
	}
	return false;
}

static bool same_processors(const struct shape *a, const struct shape *b)
{
	return a->cpus == b->cpus && a->sockets == b->sockets && a->cores == b->cores &&
	       a->threads == b->threads;
}

/* More GRES on an idle node is safe before the controller has it; anything else is not. */
static bool own_change_is_safe(const struct review *review, const struct slurm_node *after,
			       const struct node_info *info)
{
	const struct slurm_node *before = nodes_find(&review->now.nodes, after->name);
	const struct shape running = {.cpus = info->cpus,
				      .sockets = info->sockets,
				      .cores = info->cores,
				      .threads = info->threads};
	AUTO_GRES_LIST struct gres_list gres = gres_list_parse(info->gres);
	bool detected;
	AUTO_GRES_LIST struct gres_list had =
		gres_of_node(&review->now.gres, after->name, &detected);
	AUTO_GRES_LIST struct gres_list has =
		gres_of_node(&review->next.gres, after->name, &detected);
	AUTO_LIST struct list kinds = {0};
	bool same_counts = true;

	if (!same_processors(before->shape, after->shape) &&
	    !same_processors(&running, after->shape))
		return false;
	gres_names(&gres, &kinds);
	gres_names(&after->shape->gres, &kinds);
	for (size_t i = 0; i < kinds.count; i++) {
		int64_t needed = gres_count(&gres, kinds.items[i]);
		int64_t listed = gres_count(&has, kinds.items[i]);

		if (gres_count(&after->shape->gres, kinds.items[i]) < needed ||
		    (!detected && listed < needed && listed < gres_count(&had, kinds.items[i])))
			return false;
		same_counts &= gres_count(&after->shape->gres, kinds.items[i]) == needed;
	}
	if (same_counts && !gres_is_cut(&after->shape->gres, &gres))
		return true;
	/* Another type in place of the old is a cut too. */
	return info->allocated_cpus == 0 && !gres_is_cut(&before->shape->gres, &after->shape->gres);
}

static int64_t port_of(const struct config *config, const struct slurm_node *node)
{
	return keys_number(text_or(node->port, keys_value(&config->conf, "SlurmdPort")));
}

/* Whether the change moves a node that the controller still has at its old place. */
static bool moves_too_soon(const struct review *review, const struct node_info *info)
{
	const struct slurm_node *was = nodes_find(&review->now.nodes, info->name);
	const struct slurm_node *is = nodes_find(&review->next.nodes, info->name);

	return was != NULL && is != NULL && !was->shape->dormant && node_has_moved(was, is) &&
	       text_equal(info->hostname, was->hostname) &&
	       text_equal(info->address, was->address) &&
	       info->port == port_of(&review->now, was) &&
	       (!text_equal(was->hostname, is->hostname) ||
		!text_equal(was->address, is->address) || info->port != port_of(&review->next, is));
}

static bool moves_any_node(const struct review *review, const struct impact *impact)
{
	for (size_t i = 0; i < impact->reshaped.count; i++)
		if (node_has_moved(nodes_find(&review->now.nodes, impact->reshaped.items[i]),
				   nodes_find(&review->next.nodes, impact->reshaped.items[i])))
			return true;
	return false;
}

/* `only` is the one node to ask about, or NULL. */
static void follow_nodes(const struct review *review, const struct impact *impact,
			 const struct slurm_node *own, const char *only)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};
	const struct request request = {.infos = &infos, .node = only};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list still_listed = {0};
	const struct slurm_node *moved = NULL;
	AUTO_FREE char *names = NULL;
	AUTO_FREE char *what = NULL;

	if (query_either_way(review, request, &error) != SLURM_ANSWERED) {
		buffer_line(
			&review->hook->holds,
			"a change to the nodes waits for the controller, which cannot be asked: %s",
			error.data);
		return;
	}
	for (size_t i = 0; i < infos.count; i++) {
		const struct node_info *node = &infos.items[i];
		bool is_own = own != NULL && text_equal(node->name, own->name);

		if (list_sorted_has(&impact->gone, node->name) && !node_info_is(node, NODE_DYNAMIC))
			list_add(&still_listed, node->name);
		/* An idle node moves first, as the controller waits for it to answer there. */
		if (moves_too_soon(review, node) && (!is_own || node->allocated_cpus > 0))
			moved = nodes_find(&review->next.nodes, node->name);
		if (is_own && !own_change_is_safe(review, own, node))
			wait_for(review, own->shape->line,
				 "the change to this node's CPUs or GRES");
	}
	if (moved != NULL)
		wait_for(review, moved->shape->line, "a node's new address");
	/* Without a node's line, srun and slurmd here could no longer reach its jobs. */
	names = list_summary(&still_listed);
	what = string_format("the removal of %s", names);
	if (still_listed.count > 0)
		wait_for(review, NULL, what);
}

/* The REST role has no munge to ask with, and needs only to find the controller. */
static bool finds_controller(const struct review *review)
{
	struct endpoint before = endpoint_of_controller(&review->now.conf);
	struct endpoint after = endpoint_of_controller(&review->next.conf);

	if (endpoint_equal(&before, &after) || endpoint_probe(&after) == SLURM_ANSWERED)
		return true;
	wait_for(review,
		 conf_find(&review->next.conf, strcmp(before.host, after.host) != 0
						       ? "SlurmctldHost"
						       : "SlurmctldPort"),
		 "the controller's new address");
	return false;
}

/* slurmd must restart to change between static and dynamic. A node whose line was removed is
 * probably meant to leave, so it rejoins as a dynamic node only when forced. */
static void follow_listing(const struct review *review, bool listed)
{
	if (!hook_is_role(review->hook, "compute") || identity_has_own_arguments() ||
	    listed == (identity_node(&review->now.nodes) != NULL))
		return;
	hook_require(review->hook, VERDICT_RESTART);
	if (!listed)
		conf_say(NULL, &review->hook->holds,
			 "it no longer lists this node, %s, which joins as a dynamic one only if "
			 "that is forced; else stop its container",
			 identity_host());
}

static bool is_pending(const struct buffer *notice, const char *source)
{
	return strstr(record_text(notice, "pending"), source) != NULL;
}

/* The controller may be holding these files for another node, or for a job. If it has only just
 * begun to check them, its verdict is near. */
static void follow_verdict(const struct review *review, struct buffer *notice)
{
	int64_t end_ms = record_get_number(notice, "written") + VERDICT_TIME_MS;
	char source[DIGEST_SIZE];

	bundle_source_digest(review->hook->candidate, source);
	while (is_pending(notice, source) && clock_now_ms() < end_ms) {
		clock_sleep(VERDICT_POLL_MS);
		buffer_free(notice);
		link_read_notice(notice);
	}
	if (is_pending(notice, source))
		wait_for(review, NULL, "this change");
}

static bool same_reserved_cpus(const struct slurm_node *a, const struct slurm_node *b)
{
	return a == NULL || b == NULL ||
	       (a->shape->reserved_cores == b->shape->reserved_cores &&
		text_equal(a->shape->reserved_cpus, b->shape->reserved_cpus));
}

/* Slurm drains a node that registers with other reserved CPUs than the controller expects. */
static void follow_reserved_cpus(const struct review *review, const struct slurm_node *own)
{
	AUTO_BUFFER struct buffer bundle = {0};
	AUTO_CONF struct conf announced = {0};
	AUTO_NODES struct nodes nodes = {0};

	if (own == NULL || same_reserved_cpus(own, nodes_find(&review->now.nodes, own->name)))
		return;
	state_file_read(IN_RUN_DIR, SELF_ANNOUNCED_FILE, &bundle);
	bundle_read_conf(&bundle, &announced);
	nodes_read(&nodes, &announced, NULL);
	if (!same_reserved_cpus(own, nodes_find(&nodes, own->name)))
		wait_for(review, own->shape->line, "the change to this node's reserved CPUs");
}

void follow_check(struct review *review)
{
	const struct slurm_node *own =
		hook_is_role(review->hook, "compute") ? identity_node(&review->next.nodes) : NULL;
	AUTO_IMPACT struct impact impact = {0};
	AUTO_BUFFER struct buffer notice = {0};
	bool needs_all;

	follow_listing(review, own != NULL);
	if (!finds_controller(review) || hook_is_role(review->hook, "rest"))
		return;
	wiring_check_copy(review);
	if (review->guarded.count > 0 && (follow_guarded(review) || hook_is_stopped(review->hook)))
		return;
	impact_find(&impact, review);
	if (own != NULL && !list_sorted_has(&impact.reshaped, own->name))
		own = NULL;
	needs_all = impact.gone.count > 0 || moves_any_node(review, &impact);
	if (own != NULL || needs_all)
		follow_nodes(review, &impact, own, needs_all ? NULL : own->name);
	if (review->hook->holds.length > 0 || !link_read_notice(&notice))
		return;
	follow_reserved_cpus(review, own);
	if (review->hook->holds.length == 0)
		follow_verdict(review, &notice);
}
