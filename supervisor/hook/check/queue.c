/* The last step on the controller: ask the queue, fence what is at stake, and ask again. */
#include <stdlib.h>
#include <string.h>

#include "hook/check/adhoc_partition.h"
#include "hook/check/impact.h"
#include "hook/common/cordon.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

struct survey {
	struct review *review;
	const char *conf_path;
	struct list partitions; /* lines of `scontrol -o show partitions` */
	struct stakes stakes;
};

static void hold_unasked(const struct review *review, const struct buffer *why)
{
	buffer_line(&review->hook->holds,
		    "the controller cannot be asked what this would do to its jobs: %s",
		    buffer_text(why));
}

/* A controller that has never saved a job has none to lose. */
static bool has_saved_jobs(const struct review *review)
{
	AUTO_FREE char *path = path_join(statedir_path(&review->now.conf), "job_state");

	return file_exists(path);
}

static int64_t node_limit(const struct config *config)
{
	const char *limit = conf_get(&config->conf, "MaxNodeCount");

	return limit != NULL ? strtoll(limit, NULL, 10) : 0;
}

/* Dynamic nodes are not in the config, but they need room under MaxNodeCount. */
static void add_crowded_out(struct survey *survey)
{
	const struct config *now = &survey->review->now, *next = &survey->review->next;
	int64_t room = node_limit(next) - (int64_t)next->nodes.count;
	AUTO_LIST struct list dynamic = {0};
	AUTO_SHOWN struct shown shown = {0};

	if (node_limit(now) == 0 || room >= node_limit(now) - (int64_t)now->nodes.count ||
	    shown_ask(&shown, survey->conf_path, NULL) != ASK_ANSWERED)
		return;
	shown_dynamic(&shown, &dynamic);
	if ((int64_t)dynamic.count > room)
		list_extend(&survey->stakes.gone, &dynamic);
	list_sort(&survey->stakes.gone);
}

static bool has_jobs(const struct jobs *jobs, const char *partition)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (job_is_in_partition(&jobs->items[i], partition))
			return true;
	return false;
}

static bool is_made_with_scontrol(const struct review *review, const char *partition)
{
	return *partition != '\0' && !conf_has_partition(&review->now.conf, partition) &&
	       !conf_has_partition(&review->next.conf, partition) &&
	       !conf_has_option(&review->next.conf, "ReconfigFlags", "KeepPartInfo");
}

/* With jobs it is carried along. Without, it goes, as with any reconfigure, and so is at stake. */
static int settle_scontrol_partitions(struct survey *survey, struct jobs *jobs, bool *asked)
{
	for (size_t i = 0; i < survey->partitions.count; i++) {
		AUTO_FREE char *name = ask_field(survey->partitions.items[i], "PartitionName");

		if (!is_made_with_scontrol(survey->review, name))
			continue;
		if (!*asked && jobs_ask(jobs, survey->conf_path) != ASK_ANSWERED)
			return -1;
		*asked = true;
		buffer_line(&survey->review->hook->notes,
			    "the partition %s, made with scontrol, %s", name,
			    has_jobs(jobs, name) ? "is kept for its jobs" : "has no jobs and goes");
		if (has_jobs(jobs, name))
			carry_partition(survey->review, survey->partitions.items[i],
					&survey->stakes.gone);
		else
			list_add(&survey->stakes.partitions, name);
	}
	return 0;
}

static int raise_fence(const struct survey *survey)
{
	const struct stakes *stakes = &survey->stakes;
	struct fence fence = {.watch = "slurm"};
	int result;

	for (size_t i = 0; i < survey->partitions.count; i++) {
		AUTO_FREE char *name = ask_field(survey->partitions.items[i], "PartitionName");
		AUTO_FREE char *state = ask_field(survey->partitions.items[i], "State");

		if (*name != '\0' && !text_equal(state, "INACTIVE") &&
		    (stakes->everything || stakes->gres.count > 0 ||
		     list_has(&stakes->partitions, name)))
			list_adopt(&fence.partitions, string_format("%s %s", name, state));
	}
	list_extend(&fence.nodes, &stakes->gone);
	list_extend(&fence.nodes, &stakes->reshaped);
	list_sort(&fence.nodes);
	result = fence_raise(&fence, survey->conf_path, &survey->review->hook->holds);
	fence_free(&fence);
	return result;
}

static void weigh(struct survey *survey)
{
	struct hook *hook = survey->review->hook;
	AUTO_JOBS struct jobs jobs = {0};
	bool asked = false;

	add_crowded_out(survey);
	if (settle_scontrol_partitions(survey, &jobs, &asked) < 0 ||
	    (!asked && stakes_any(&survey->stakes) &&
	     jobs_ask(&jobs, survey->conf_path) != ASK_ANSWERED)) {
		hold_unasked(survey->review, &jobs.text);
		return;
	}
	stakes_weigh(&survey->stakes, survey->review, &jobs, &hook->holds);
	/* A change that stays held must not turn jobs away each time that it is tried. */
	if (!stakes_any(&survey->stakes) || hook_is_stopped(hook) || raise_fence(survey) < 0 ||
	    hook->force)
		return;
	jobs_free(&jobs);
	if (jobs_ask(&jobs, survey->conf_path) != ASK_ANSWERED)
		hold_unasked(survey->review, &jobs.text);
	else
		stakes_weigh(&survey->stakes, survey->review, &jobs, &hook->holds);
}

/* If a hand edit has broken the live file, the candidate is the only way to reach the controller.
 */
static enum ask_result ask_partitions(struct survey *survey, struct buffer *answer)
{
	const char *argv[] = {"scontrol", "-a", "-o", "show", "partitions", NULL};
	const struct review *review = survey->review;
	enum ask_result result = ask_controller(&review->now.conf, survey->conf_path, argv, answer);

	if (result == ASK_FAILED && review->hook->push && review->guarded.count == 0) {
		buffer_free(answer);
		survey->conf_path = review->path;
		result = ask_controller(&review->next.conf, survey->conf_path, argv, answer);
	}
	if (result == ASK_ANSWERED)
		list_split(&survey->partitions, buffer_text(answer), "\n");
	return result;
}

void queue_check(struct review *review)
{
	AUTO_FREE char *conf_path =
		review->has_now ? path_join(review->now.directory, SLURM_CONF) : NULL;
	struct survey survey = {.review = review, .conf_path = conf_path};
	AUTO_BUFFER struct buffer answer = {0};
	enum ask_result result;

	if (!review->has_now)
		return;
	stakes_find(&survey.stakes, review);
	result = ask_partitions(&survey, &answer);
	if (result == ASK_ANSWERED) {
		statedir_check_room(&review->now.conf, &review->hook->holds);
		weigh(&survey);
	} else {
		carry_again(review);
		if (has_saved_jobs(review) && (result != ASK_NOBODY || stakes_any(&survey.stakes)))
			hold_unasked(review, &answer);
	}
	list_free(&survey.partitions);
	stakes_free(&survey.stakes);
}
