/* A node's or login container's check of a config that the controller has sent it. The files are
 * rendered already. It prints the reasons and exits with VERDICT_HOLD, or else exits with 0. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/named_scripts.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* A node whose line is removed is meant to leave, and has nothing more to say. */
static bool is_dismissed(const struct review *review)
{
	return hook_is_role(review->hook, "compute") && identity_node(&review->now.nodes) != NULL &&
	       identity_node(&review->next.nodes) == NULL;
}

static void judge(struct review *review)
{
	struct hook *hook = review->hook;

	if (review_read_config(&review->next, hook->candidate, NULL, &hook->rejections) < 0 ||
	    is_dismissed(review) || plugins_check(review) < 0 ||
	    parse_with_client(&review->next.conf, review->path, &hook->rejections,
			      &hook->warnings) < 0)
		return;
	changes_decide(review);
	named_scripts_check_interpreters(&review->next.conf, hook->role, &hook->rejections);
	local_check(review);
}

static void find_reasons(const struct hook *given, const char *candidate, const char *current,
			 struct list *reasons)
{
	struct hook hook = *given;
	struct review review = {
		.hook = &hook,
		.sources = candidate,
		.path = path_join(candidate, SLURM_CONF),
		.scratch = hook_beside(candidate, "scratch"),
		.received = true,
	};

	hook.candidate = candidate;
	hook.current = current;
	directory_make(review.scratch, 0700);
	review_read_current(&review);
	judge(&review);
	list_split(reasons, buffer_text(&hook.rejections), "\n");
	list_split(reasons, buffer_text(&hook.holds), "\n");
	review_free(&review);
	hook_forget(&hook);
}

/* A fault is the same on another line. */
static const char *without_place(const char *reason)
{
	const char *place_end = strstr(reason, ": ");

	return place_end != NULL && place_end < reason + strcspn(reason, " ") ? place_end + 2
									      : reason;
}

int received_check(char **argv)
{
	AUTO_LIST struct list reasons = {0};
	AUTO_LIST struct list old_reasons = {0};
	struct hook hook;
	int code = EXIT_SUCCESS;

	(void)argv;
	hook_begin(&hook);
	find_reasons(&hook, hook.candidate, hook.current, &reasons);
	if (reasons.count > 0 && hook.current != NULL)
		find_reasons(&hook, hook.current, NULL, &old_reasons);
	FOR_EACH(const char, reason, &reasons) {
		bool is_old = false;

		FOR_EACH(const char, old_reason, &old_reasons)
			is_old |= text_equal(without_place(reason), without_place(old_reason));
		if (!is_old && puts(reason) != EOF)
			code = VERDICT_HOLD;
	}
	return code;
}
