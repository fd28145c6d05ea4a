/* Opportunistic maintenance, on the controller. */
#include "hook/maintenance/early.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hook/maintenance/errand.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

/* A round must end well within the watch's timeout. The next one carries on. */
enum { WORKING_TIME_S = 15 };

static const char *const outcomes[TURN_STATES] = {
	[TURN_HELD] = "the job is held",
	[TURN_QUEUED] = "the job waits for a free slot",
	[TURN_RUNNING] = "the command is running",
	[TURN_DONE] = "the command has succeeded, so the window is lifted",
	[TURN_FAILED] = "the job failed and is not repeated; see the node's log",
	[TURN_DENIED] = "the command was not run: sudo on the node would not make the job root",
	[TURN_CANCELLED] = "the job was cancelled and is not repeated",
	[TURN_LOST] = "the job left the queue unseen; it may have run, so it is not repeated",
};

static bool has_time_to_work(struct round *round)
{
	if (time(NULL) < round->now_s + WORKING_TIME_S)
		return true;
	round->pace = ROUND_FAST;
	return false;
}

static bool fits_before(const struct round *round, const struct window *window)
{
	return round->now_s + window->limit_s <= window->start_s;
}

static void digest_terms(const struct window *window, const char *node, char *terms, size_t size)
{
	AUTO_FREE char *script = errand_script(window, node);
	const char *const options[] = {window->partition, window->account, window->qos};
	AUTO_BUFFER struct buffer text = {0};
	char digest[SHA256_DIGEST_STRING_LENGTH];

	buffer_line(&text, "%s %jd %jd", script, (intmax_t)window->start_s,
		    (intmax_t)window->limit_s);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		buffer_line(&text, "%s", options[i] != NULL ? options[i] : "");
	SHA256Data((const uint8_t *)text.data, text.length, digest);
	memcpy(terms, digest, size - 1);
	terms[size - 1] = '\0';
}

void early_expire(struct round *round)
{
	for (size_t i = round->ledger.count; i-- > 0;) {
		struct turn *turn = &round->ledger.turns[i];
		const struct window *window = windows_find(&round->windows, turn->window);

		if (turn->until_s > round->now_s && window != NULL)
			turn->until_s = MAX(turn->until_s, window->end_s);
		else if (turn->until_s <= round->now_s && !turn_is_open(turn) &&
			 (window == NULL || window->end_s > round->now_s))
			ledger_drop(&round->ledger, turn);
	}
}

/* The id alone will not do: a controller that has lost its state gives it out again. */
static bool is_job_of(const struct survey_job *job, const struct turn *turn)
{
	AUTO_FREE char *errand = NULL;

	if (job->errand == NULL || strcmp(job->id, turn->job) != 0)
		return false;
	errand = string_format("%s %s", turn->window, turn->node);
	return strcmp(job->errand, errand) == 0;
}

static const struct survey_job *job_of(const struct round *round, const struct turn *turn)
{
	for (size_t i = 0; i < round->survey.job_count; i++)
		if (is_job_of(&round->survey.jobs[i], turn))
			return &round->survey.jobs[i];
	return NULL;
}

/* Held first, so that it cannot start between the look and the cancelling. */
static bool withdraw(struct round *round, const char *job)
{
	AUTO_BUFFER struct buffer state = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	const char *hold[] = {"scontrol", "hold", job, NULL};
	const char *look[] = {"squeue", "--noheader", "--format=%T", "--jobs", job, NULL};
	const char *cancel[] = {"scancel", "--state=PENDING", job, NULL};

	return has_time_to_work(round) && survey_tell(hold, NULL, &ignored) == 0 &&
	       survey_tell(look, &state, &ignored) == 0 &&
	       text_starts(buffer_text(&state), "PENDING") &&
	       survey_tell(cancel, NULL, &ignored) == 0;
}

static bool is_still_wanted(const struct round *round, const struct turn *turn)
{
	const struct window *window = windows_find(&round->windows, turn->window);
	char terms[sizeof(turn->terms)];

	if (window == NULL || !window_has_errand(window) || !window_has_node(window, turn->node) ||
	    !fits_before(round, window))
		return false;
	digest_terms(window, turn->node, terms, sizeof(terms));
	return strcmp(terms, turn->terms) == 0;
}

static enum turn_state state_of(const struct survey_job *job)
{
	static const char *const failures[] = {"FAILED",    "TIMEOUT",	 "NODE_FAIL",
					       "BOOT_FAIL", "PREEMPTED", "OUT_OF_MEMORY",
					       "DEADLINE"};

	if (text_equal(job->state, "COMPLETED"))
		return TURN_DONE;
	if (text_equal(job->state, "CANCELLED"))
		return TURN_CANCELLED;
	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (text_equal(job->state, failures[i]))
			return job->exit_code == ERRAND_DENIED ? TURN_DENIED : TURN_FAILED;
	return TURN_RUNNING;
}

static bool has_missed(const struct survey_job *job, const struct turn *turn)
{
	return text_equal(job->state, "DEADLINE") && turn->state != TURN_RUNNING;
}

/* A turn is dropped only if its job is known never to have started. */
static void follow_turn(struct round *round, struct turn *turn)
{
	const struct survey_job *job = job_of(round, turn);

	if (job == NULL)
		turn->state = TURN_LOST;
	else if (has_missed(job, turn) ||
		 (text_equal(job->state, "PENDING") && !is_still_wanted(round, turn) &&
		  withdraw(round, job->id)))
		ledger_drop(&round->ledger, turn);
	else if (!text_equal(job->state, "PENDING"))
		turn->state = state_of(job);
}

/* One that was submitted just before a crash, and so never released. */
static bool is_stray(const struct round *round, const struct survey_job *job)
{
	if (job->errand == NULL || !text_equal(job->state, "PENDING"))
		return false;
	for (size_t i = 0; i < round->ledger.count; i++)
		if (is_job_of(job, &round->ledger.turns[i]))
			return false;
	return true;
}

void early_follow(struct round *round)
{
	for (size_t i = 0; i < round->survey.job_count; i++)
		if (is_stray(round, &round->survey.jobs[i]))
			withdraw(round, round->survey.jobs[i].id);
	for (size_t i = round->ledger.count; i-- > 0;)
		if (turn_is_open(&round->ledger.turns[i]))
			follow_turn(round, &round->ledger.turns[i]);
}

/* Those of the lowest tier: from a higher one, the job could preempt others. */
static char *choose_partitions(const struct survey *survey, const char *node)
{
	AUTO_LIST struct list names = {0};
	int64_t lowest = INT64_MAX;

	for (size_t i = 0; i < survey->partition_count; i++) {
		const struct survey_partition *partition = &survey->partitions[i];

		if (partition->tier > lowest || !list_sorted_has(&partition->nodes, node))
			continue;
		if (partition->tier < lowest)
			list_free(&names);
		lowest = partition->tier;
		list_add_once(&names, partition->name);
	}
	return list_join(&names, ",");
}

static void add_option(struct list *argv, const char *option, const char *value)
{
	if (value != NULL)
		list_adopt(argv, string_format("--%s=%s", option, value));
}

/* Without the deadline, a job that found no slot would run after the window. NIL, unlike NONE,
 * does not have the node log the user in to get an environment. */
static void describe_job(const struct round *round, const struct window *window, const char *node,
			 struct list *argv)
{
	AUTO_FREE char *partitions = choose_partitions(&round->survey, node);

	list_split(argv,
		   "sbatch --parsable --hold --exclusive --nodes=1 --mem=0 --no-requeue "
		   "--export=NIL --chdir=/ --output=/dev/null",
		   " ");
	list_adopt(argv, string_format("--job-name=" ROUND_PREFIX "%s", window->entry.name));
	list_adopt(argv,
		   string_format("--comment=" SURVEY_MARK " for %s %s", window->entry.name, node));
	list_adopt(argv, string_format("--time=%jd", (intmax_t)window->limit_s / 60));
	list_adopt(argv, string_format("--deadline=uts%jd", (intmax_t)window->start_s));
	add_option(argv, "nodelist", node);
	add_option(argv, "partition", window->partition != NULL ? window->partition : partitions);
	add_option(argv, "account", window->account);
	add_option(argv, "qos", window->qos);
}

static int submit(struct round *round, const struct window *window, const char *node,
		  struct buffer *error)
{
	AUTO_FREE char *path = path_join(paths_runtime(), "maintenance-job");
	AUTO_FREE char *script = errand_script(window, node);
	AUTO_BUFFER struct buffer answer = {0};
	AUTO_LIST struct list argv = {0};
	struct turn turn = {.state = TURN_HELD, .until_s = window->end_s};
	int result;

	if (file_write_text(path, script, 0600) < 0)
		return buffer_line(error, "cannot write %s: %m", path);
	describe_job(round, window, node, &argv);
	list_add(&argv, path);
	result = survey_tell((const char *const *)argv.items, &answer, error);
	unlink(path);
	if (result < 0)
		return -1;
	if (sscanf(buffer_text(&answer), "%15[0-9]", turn.job) != 1)
		return buffer_line(error, "sbatch gave no job id");
	snprintf(turn.window, sizeof(turn.window), "%s", window->entry.name);
	snprintf(turn.node, sizeof(turn.node), "%s", node);
	digest_terms(window, node, turn.terms, sizeof(turn.terms));
	*ARRAY_PUSH(round->ledger.turns, round->ledger.count) = turn;
	return 0;
}

void early_submit(struct round *round, const struct window *window)
{
	const struct list *nodes = &round->survey.nodes;
	AUTO_LIST struct list late = {0};
	AUTO_LIST struct list refused = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (!window_has_errand(window) || window->end_s <= round->now_s)
		return;
	for (size_t i = 0; i < nodes->count; i++) {
		AUTO_BUFFER struct buffer error = {0};

		if (!window_has_node(window, nodes->items[i]) ||
		    ledger_find(&round->ledger, window->entry.name, nodes->items[i]) != NULL)
			continue;
		if (!fits_before(round, window))
			list_add(&late, nodes->items[i]);
		else if (has_time_to_work(round) &&
			 submit(round, window, nodes->items[i], &error) < 0)
			list_add(&refused, nodes->items[i]);
		if (why.length == 0 && error.length > 0)
			buffer_printf(&why, "the job is not submitted yet: %s", error.data);
	}
	round_report(round, window, &late,
		     "the command is not run: its time limit does not fit before the window");
	round_report(round, window, &refused, buffer_text(&why));
}

/* Jobs on terms that an edit has overtaken stay held until they can be withdrawn. */
void early_release(struct round *round)
{
	for (size_t i = 0; i < round->ledger.count; i++) {
		struct turn *turn = &round->ledger.turns[i];
		const char *argv[] = {"scontrol", "release", turn->job, NULL};
		AUTO_BUFFER struct buffer ignored = {0};

		if (turn->state == TURN_HELD && is_still_wanted(round, turn) &&
		    has_time_to_work(round) && survey_tell(argv, NULL, &ignored) == 0)
			turn->state = TURN_QUEUED;
	}
}

void early_report(struct round *round)
{
	for (size_t w = 0; w < round->windows.count; w++) {
		const struct window *window = &round->windows.items[w];
		struct list nodes[TURN_STATES] = {0};

		for (size_t i = 0; i < round->ledger.count; i++)
			if (strcmp(round->ledger.turns[i].window, window->entry.name) == 0)
				list_add(&nodes[round->ledger.turns[i].state],
					 round->ledger.turns[i].node);
		for (size_t state = 0; state < TURN_STATES; state++) {
			round_report(round, window, &nodes[state], outcomes[state]);
			list_free(&nodes[state]);
		}
	}
}
