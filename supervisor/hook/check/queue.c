/* The check's steps that ask the live controller about its partitions and jobs. */
#include <stdlib.h>
#include <unistd.h>

#include "hook/check/adhoc_partition.h"
#include "hook/check/impact.h"
#include "hook/check/trial/saved_state.h"
#include "hook/common/cordon.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

struct queue_state {
	struct review *review;
	char *conf_path;	  /* with which the controller answers */
	enum slurm_result result; /* of asking it */
	struct partition_infos partitions;
	struct impact impact;
	struct jobs jobs;
	bool has_jobs;
	struct buffer error;
};

static void hold_for_no_answer(const struct queue_state *state)
{
	buffer_line(&state->review->hook->holds,
		    "the controller cannot be asked what this would do to its jobs: %s",
		    buffer_text(&state->error));
}

static bool query_jobs(struct queue_state *state)
{
	jobs_free(&state->jobs);
	state->has_jobs =
		jobs_query(&state->jobs, state->conf_path, NULL, &state->error) == SLURM_ANSWERED;
	return state->has_jobs;
}

static int64_t node_limit(const struct config *config)
{
	const char *limit = conf_get(&config->conf, "MaxNodeCount");

	return limit != NULL ? strtoll(limit, NULL, 10) : 0;
}

/* Dynamic nodes are not in the config, but they count towards MaxNodeCount. */
static void add_nodes_over_limit(struct queue_state *state)
{
	const struct config *now = &state->review->now, *next = &state->review->next;
	int64_t spare = node_limit(next) - (int64_t)next->nodes.count;
	AUTO_LIST struct list dynamic = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};

	if (node_limit(now) == 0 || spare >= node_limit(now) - (int64_t)now->nodes.count ||
	    node_info_query(&infos, state->conf_path, NULL, NULL) != SLURM_ANSWERED)
		return;
	node_info_list_dynamic(&infos, &dynamic);
	if ((int64_t)dynamic.count > spare)
		list_extend(&state->impact.gone, &dynamic);
	list_sort(&state->impact.gone);
}

static bool is_made_with_scontrol(const struct review *review, const char *partition)
{
	return !conf_has_partition(&review->now.conf, partition) &&
	       !conf_has_partition(&review->next.conf, partition) &&
	       !conf_has_option(&review->next.conf, "ReconfigFlags", "KeepPartInfo");
}

/* One that has jobs is kept. The reconfigure removes any other, so it is part of the impact. */
static bool handle_adhoc_partitions(struct queue_state *state)
{
	for (size_t i = 0; i < state->partitions.count; i++) {
		const struct partition_info *partition = &state->partitions.items[i];
		bool busy;

		if (!is_made_with_scontrol(state->review, partition->name))
			continue;
		if (!state->has_jobs && !query_jobs(state))
			return false;
		busy = jobs_any_in_partition(&state->jobs, partition->name);
		buffer_line(&state->review->hook->notes, "the partition %s, made with scontrol, %s",
			    partition->name,
			    busy ? "is kept for its jobs" : "has no jobs and goes");
		if (!busy)
			list_add(&state->impact.partitions, partition->name);
		else if (adhoc_partition_keep(state->review, partition, state->conf_path,
					      &state->impact.gone, &state->error) != SLURM_ANSWERED)
			return false;
	}
	return true;
}

/* With a rehearsal, the gate stops the jobs that slip in. Only altered nodes are cordoned then: one
 * that registers on its old copy of the config is drained, and lifting the cordon resumes it. */
static int cordon_impact(const struct queue_state *state)
{
	const struct impact *impact = &state->impact;
	AUTO_CORDON struct cordon cordon = {.watch = "slurm"};

	for (size_t i = 0; !state->review->rehearsed && i < state->partitions.count; i++) {
		const struct partition_info *partition = &state->partitions.items[i];

		if (!text_equal(partition->state, "INACTIVE") &&
		    (impact->everything || impact->gres.count > 0 ||
		     list_has(&impact->partitions, partition->name)))
			cordon_add_partition(&cordon, partition->name, partition->state);
	}
	if (!state->review->rehearsed)
		list_extend(&cordon.nodes, &impact->gone);
	list_extend(&cordon.nodes, &impact->reshaped);
	list_sort(&cordon.nodes);
	return cordon_apply(&cordon, state->conf_path, &state->review->hook->holds);
}

/* Returns false if the controller did not answer. */
static bool check_jobs(struct queue_state *state)
{
	struct review *review = state->review;
	struct hook *hook = review->hook;

	if (!review->needs_rehearsal && !impact_any(&state->impact))
		return true;
	if (!review->rehearsed) {
		add_nodes_over_limit(state);
		reservations_query_plain(&review->reservations, state->conf_path, &state->error);
	}
	if (!review->rehearsed && !state->has_jobs && !query_jobs(state))
		return false;
	impact_apply_rules(&state->impact, review,
			   review->rehearsed ? &review->jobs : &state->jobs);
	/* A change that stays held gets no cordon, or every retry would turn jobs away. */
	if (!impact_any(&state->impact) || hook_is_stopped(hook) || hook->dry_run ||
	    cordon_impact(state) < 0 || hook->force || review->rehearsed)
		return true;
	if (!query_jobs(state))
		return false;
	impact_apply_rules(&state->impact, review, &state->jobs);
	return true;
}

static enum slurm_result query_partitions(struct queue_state *state, const struct conf *conf)
{
	enum slurm_result result = endpoint_probe_controller(conf, &state->error);

	return result != SLURM_ANSWERED
		       ? result
		       : partition_info_query(&state->partitions, state->conf_path, &state->error);
}

/* A client parses every node's line, though it needs none to ask the controller. Returns the path
 * of a live config without those lines, or of the live one itself if that cannot be written. */
static char *write_short_conf(const struct review *review)
{
	AUTO_FREE char *directory = path_join(review->scratch, "client");
	AUTO_FREE char *path = path_join(directory, SLURM_CONF);
	const struct conf *conf = &review->now.conf;
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list names = {0};
	int result =
		directory_make(directory, 0700) | directory_list(review->now.directory, &names);

	for (size_t i = 0; i < conf->count; i++) {
		const struct conf_line *line = &conf->lines[i];

		for (size_t j = 0; j < line->count && &line->pairs[j] != conf_line_record(line);
		     j++) {
			conf_render_pair(&line->pairs[j], &text);
			buffer_add(&text, "\n");
		}
	}
	result |= file_write(path, text.data, text.length, 0600);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *target = path_join(review->now.directory, names.items[i]);
		AUTO_FREE char *link = path_join(directory, names.items[i]);

		if (!text_equal(names.items[i], SLURM_CONF))
			result |= symlink(target, link);
	}
	return path_join(result == 0 ? directory : review->now.directory, SLURM_CONF);
}

void queue_prepare(struct review *review)
{
	struct queue_state *state;

	if (!review->has_now || review->hook->offline || review->queue != NULL)
		return;
	state = review->queue = memory_zeroed(sizeof(*state));
	state->review = review;
	state->conf_path = write_short_conf(review);
	impact_find(&state->impact, review);
	state->result = query_partitions(state, &review->now.conf);
	/* If a hand edit has broken the live file, only the candidate can reach the controller. */
	if (state->result != SLURM_ANSWERED && state->result != SLURM_NOT_LISTENING &&
	    review->hook->push && review->guarded.count == 0) {
		buffer_free(&state->error);
		string_replace(&state->conf_path, review->path);
		state->result = query_partitions(state, &review->next.conf);
	}
	if (state->result != SLURM_ANSWERED)
		adhoc_partition_keep_previous(review);
	else if (!handle_adhoc_partitions(state))
		state->result = SLURM_FAILED;
}

bool queue_list_numbers(const struct review *review, struct job_numbers *numbers)
{
	const struct queue_state *state = review->queue;

	return state != NULL && state->result == SLURM_ANSWERED &&
	       jobs_query_numbers(numbers, state->conf_path) == SLURM_ANSWERED;
}

void queue_check(struct review *review)
{
	struct queue_state *state = review->queue;

	if (state == NULL)
		return;
	if (state->result == SLURM_ANSWERED) {
		statedir_check_space(&review->now.conf, &review->hook->holds);
		if (!check_jobs(state))
			hold_for_no_answer(state);
	} else if (state->result == SLURM_NOT_LISTENING && review->rehearsed) {
		impact_apply_rules(&state->impact, review, &review->jobs);
	} else if (saved_state_has(&review->now.conf, "job_state") &&
		   (state->result != SLURM_NOT_LISTENING || impact_any(&state->impact))) {
		/* A controller that has never saved a job has none to lose. */
		hold_for_no_answer(state);
	}
}

void queue_free(struct review *review)
{
	struct queue_state *state = review->queue;

	if (state == NULL)
		return;
	partition_info_free(&state->partitions);
	impact_free(&state->impact);
	jobs_free(&state->jobs);
	buffer_free(&state->error);
	free(state->conf_path);
	free(state);
}
