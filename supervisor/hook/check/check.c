/* The check of the slurm watch. The cheapest steps come first, and all that can reject a change
 * come before any that can hold it. */
#include <stdlib.h>

#include "hook/check/adhoc_partition.h"
#include "hook/check/cgroup_check.h"
#include "hook/check/extra.h"
#include "hook/common/commands.h"
#include "hook/common/jwt.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static int parse_candidate(struct review *review)
{
	return parse_with_client(&review->next.conf, review->path, &review->hook->rejections,
				 &review->hook->warnings);
}

static int read_nodes(struct review *review)
{
	return review_read_nodes(review, &review->hook->rejections);
}

static int check_gres_conf(struct review *review)
{
	return gres_check(&review->next.gres, &review->hook->rejections);
}

/* A step that fails ends the check only if the later steps would add nothing but its effects. */
static void judge_validity(struct review *review, bool with_extra)
{
	struct hook *hook = review->hook;

	if (render_candidate(review, with_extra) < 0 ||
	    faults_find_all(review, plugins_check) < 0 ||
	    faults_find_all(review, parse_candidate) < 0 ||
	    faults_find_all(review, read_nodes) < 0 ||
	    faults_find_all(review, check_gres_conf) < 0 || cgroup_check_adapt(review) < 0)
		return;
	warnings_check(review);
	changes_decide(review);
	if (hook_is_role(hook, "controller"))
		ask_nodes_to_wait(review);
	if (review->next.conf.incomplete ||
	    (hook->action == VERDICT_NO_ACTION && !hook->offline && hook->rejections.length == 0) ||
	    faults_find_all(review, references_check_nodes) < 0)
		return;
	local_check(review);
	if (!hook_is_role(hook, "controller"))
		return;
	if (hook->rejections.length == 0)
		queue_prepare(review);
	faults_find_all(review, trial_run);
}

static void judge_safety(struct review *review)
{
	struct hook *hook = review->hook;

	if (hook->offline)
		return;
	if (hook->action == VERDICT_NO_ACTION) {
		adhoc_partition_keep_previous(review);
	} else if (hook_is_role(hook, "controller")) {
		jwt_require_key(hook, &review->next.conf, LIVE_CONF_DIR);
		names_check(review);
		references_check_accounting(review);
		capacity_check(review);
		wiring_check(review);
		ask_nodes_check(review);
		queue_check(review);
		if (!review->has_now || hook->dry_run)
			return;
		gate_notify(review);
		if (!hook_is_stopped(hook))
			statedir_prepare_for_accounting(&review->now.conf, &review->next.conf);
	} else if (review->has_now) {
		follow_check(review);
	}
}

static void judge(struct hook *hook, const char *sources, bool with_extra)
{
	struct review review = {
		.hook = hook,
		.sources = sources,
		.path = path_join(hook->candidate, SLURM_CONF),
		.scratch = hook_beside(hook->candidate, "scratch"),
		.next.directory = hook->candidate,
	};

	directory_make(review.scratch, 0700);
	review_read_current(&review);
	judge_validity(&review, with_extra);
	if (hook->rejections.length == 0)
		judge_safety(&review);
	queue_free(&review);
	review_free(&review);
}

/* The tenant's block must not block the operator's change. If the change is valid without the
 * block, the block is left out. */
static void judge_without_extra(struct hook *hook, const char *sources, const char *layer)
{
	struct hook with = *hook;

	hook_begin(hook);
	judge(hook, sources, false);
	if (hook->rejections.length == 0) {
		tree_remove(layer);
		buffer_line(&hook->notes, "the tenant's block no longer fits and is left out: %s",
			    with.rejections.data);
	}
	hook_forget(&with);
}

static void judge_absence(struct hook *hook)
{
	AUTO_FREE char *former =
		hook->current != NULL ? path_join(hook->current, SLURM_CONF) : NULL;
	bool had_one = former != NULL && file_exists(former);

	if (getenv("SLURM_CONF_SERVER") == NULL || hook_is_role(hook, "controller") ||
	    hook->offline)
		buffer_line(hook->current != NULL ? &hook->rejections : &hook->holds,
			    "there is no " SLURM_CONF " in /config/slurm");
	else if (had_one)
		hook_require(hook, VERDICT_RESTART);
	else if (hook->current != NULL && diff_certificates(hook->current, hook->candidate))
		hook_require(hook, VERDICT_APPLY);
}

int slurm_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	AUTO_FREE char *layer = NULL;
	AUTO_FREE char *main_file = NULL;
	AUTO_FREE char *block = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (stored_follow(&hook))
		return hook_conclude(&hook);
	sources = hook_sources(hook.candidate, "slurm");
	layer = hook_sources(hook.candidate, EXTRA_WATCH);
	main_file = path_join(sources, SLURM_CONF);
	block = path_join(layer, EXTRA_FILE);
	if (!file_exists(main_file)) {
		judge_absence(&hook);
		return hook_conclude(&hook);
	}
	judge(&hook, sources, true);
	if (hook.rejections.length > 0 && !text_equal(hook.watch, EXTRA_WATCH) &&
	    file_exists(block))
		judge_without_extra(&hook, sources, layer);
	return hook_conclude(&hook);
}
