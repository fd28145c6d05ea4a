/* On a compute or login node with its own copy: what must wait until the controller runs it,
 * because the controller may be holding it back for the sake of jobs. */
#include <stdlib.h>
#include <string.h>

#include "hook/check/impact.h"
#include "hook/common/identity.h"
#include "hook/slurm/client/node_info.h"
#include "hook/slurm/conf/gres.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static bool changes_auth(const struct review *review)
{
	return list_has(&review->guarded, "AuthType") || list_has(&review->guarded, "slurm.key");
}

/* The controller is asked with the new files first: it may already be at a new port. */
static enum ask_result ask_either_way(const struct review *review, const char *const *argv,
				      struct buffer *answer)
{
	AUTO_FREE char *current = path_join(review->now.directory, SLURM_CONF);

	if (!changes_auth(review) &&
	    ask_controller(&review->next.conf, review->path, argv, answer) == ASK_ANSWERED)
		return ASK_ANSWERED;
	buffer_free(answer);
	return ask_controller(&review->now.conf, current, argv, answer);
}

static void wait_for(const struct review *review, const struct conf_line *line, const char *what)
{
	conf_say(line, &review->hook->holds,
		 "%s waits until the controller runs it; its status says why it does not yet",
		 what);
}

/* A controller that has gone over to another AuthType or key can no longer be asked by the old. */
static bool has_left_us(const struct review *review)
{
	return changes_auth(review) && ask_controller_port(&review->next.conf) == ASK_ANSWERED;
}

static bool follow_guarded(const struct review *review)
{
	const char *argv[] = {"scontrol", "show", "config", NULL};
	AUTO_BUFFER struct buffer answer = {0};
	enum ask_result result = ask_either_way(review, argv, &answer);
	bool turned_away = result == ASK_FAILED ? !text_equal(answer.data, ASK_TIMED_OUT)
						: result == ASK_NOBODY && list_has(&review->guarded,
										   "SlurmctldPort");

	if (turned_away && has_left_us(review))
		return true;
	for (size_t i = 0; i < review->guarded.count; i++) {
		const char *key = review->guarded.items[i];
		AUTO_FREE char *shown =
			result == ASK_ANSWERED ? ask_setting(answer.data, key) : NULL;
		AUTO_FREE char *running = shown != NULL ? changes_effective(key, shown) : NULL;
		AUTO_FREE char *wanted =
			shown != NULL ? changes_effective(key, conf_get(&review->next.conf, key))
				      : NULL;

		if (shown == NULL || strcmp(running, wanted) != 0)
			wait_for(review, conf_find(&review->next.conf, key), key);
	}
	return false;
}

static int64_t number_in(const char *line, const char *key)
{
	AUTO_FREE char *value = ask_field(line, key);

	return strtoll(value, NULL, 10);
}

static bool same_processors(const struct shape *a, const struct shape *b)
{
	return a->cpus == b->cpus && a->sockets == b->sockets && a->cores == b->cores &&
	       a->threads == b->threads;
}

/* More GRES on an idle node is safe before the controller has it; anything else is not. */
static bool own_change_is_safe(const struct review *review, const struct slurm_node *after,
			       const char *line)
{
	const struct slurm_node *before = nodes_find(&review->now.nodes, after->name);
	const struct shape running = {.cpus = number_in(line, "CPUTot"),
				      .sockets = number_in(line, "Sockets"),
				      .cores = number_in(line, "CoresPerSocket"),
				      .threads = number_in(line, "ThreadsPerCore")};
	AUTO_FREE char *shown = ask_field(line, "Gres");
	AUTO_GRES_LIST struct gres_list gres =
		gres_list_parse(text_equal(shown, "(null)") ? "" : shown);
	bool detected;
	AUTO_GRES_LIST struct gres_list had =
		gres_of_node(&review->now.gres, after->name, &detected);
	AUTO_GRES_LIST struct gres_list has =
		gres_of_node(&review->next.gres, after->name, &detected);
	AUTO_LIST struct list kinds = {0};
	bool level = true;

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
		level &= gres_count(&after->shape->gres, kinds.items[i]) == needed;
	}
	if (level && !gres_is_cut(&after->shape->gres, &gres))
		return true;
	/* Another type in place of the old is a cut too. */
	return number_in(line, "CPUAlloc") == 0 &&
	       !gres_is_cut(&before->shape->gres, &after->shape->gres);
}

static void follow_nodes(const struct review *review, const struct stakes *stakes,
			 const struct slurm_node *own)
{
	const char *argv[] = {"scontrol", "-a",	   "-o",
			      "show",	  "nodes", stakes->gone.count == 0 ? own->name : NULL,
			      NULL};
	AUTO_SHOWN struct shown shown = {0};
	AUTO_LIST struct list lingering = {0};
	AUTO_FREE char *names = NULL;
	AUTO_FREE char *what = NULL;

	if (ask_either_way(review, argv, &shown.text) != ASK_ANSWERED) {
		buffer_line(
			&review->hook->holds,
			"a change to the nodes waits for the controller, which cannot be asked: %s",
			shown.text.data);
		return;
	}
	shown_parse(&shown);
	for (size_t i = 0; i < shown.count; i++) {
		const struct shown_node *node = &shown.items[i];

		if (list_sorted_has(&stakes->gone, node->name) && !shown_is_dynamic(node))
			list_add(&lingering, node->name);
		if (own != NULL && text_equal(node->name, own->name) &&
		    !own_change_is_safe(review, own, node->line))
			wait_for(review, own->shape->line,
				 "the change to this node's CPUs or GRES");
	}
	/* Without a node's line, srun and slurmd here could no longer reach its jobs. */
	names = list_summary(&lingering);
	what = string_format("the removal of %s", names);
	if (lingering.count > 0)
		wait_for(review, NULL, what);
}

/* The REST role has no munge to ask with, and needs only to find the controller. */
static bool finds_controller(const struct review *review)
{
	AUTO_FREE char *before = ask_controller_address(&review->now.conf);
	AUTO_FREE char *after = ask_controller_address(&review->next.conf);

	if ((strcmp(before, after) == 0 && !list_has(&review->guarded, "SlurmctldPort")) ||
	    ask_controller_port(&review->next.conf) == ASK_ANSWERED)
		return true;
	wait_for(review,
		 conf_find(&review->next.conf,
			   strcmp(before, after) != 0 ? "SlurmctldHost" : "SlurmctldPort"),
		 "the controller's new address");
	return false;
}

/* slurmd is static or dynamic from its start. One whose line is taken out was meant to go. */
static void follow_listing(const struct review *review, bool listed)
{
	if (!hook_is_role(review->hook, "compute") || identity_has_own_arguments() ||
	    listed == (identity_node(&review->now.nodes) != NULL))
		return;
	hook_require(review->hook, VERDICT_RESTART);
	if (!listed)
		conf_say(NULL, &review->hook->holds,
			 "it no longer lists this node, %s, which joins as a dynamic one only if "
			 "that "
			 "is forced; else stop its container",
			 identity_host());
}

void follow_check(struct review *review)
{
	const struct slurm_node *own =
		hook_is_role(review->hook, "compute") ? identity_node(&review->next.nodes) : NULL;
	AUTO_STAKES struct stakes stakes = {0};

	follow_listing(review, own != NULL);
	if (!finds_controller(review) || hook_is_role(review->hook, "rest"))
		return;
	if (review->guarded.count > 0 && (follow_guarded(review) || hook_is_stopped(review->hook)))
		return;
	stakes_find(&stakes, review);
	if (own != NULL && !list_sorted_has(&stakes.reshaped, own->name))
		own = NULL;
	if (own != NULL || stakes.gone.count > 0)
		follow_nodes(review, &stakes, own);
}
