/* The trial: a real slurmctld starts on the candidate, in a sandbox. Unless the change is known to
 * be harmless, it does so on a copy of the saved state, beside a control: that is the rehearsal. */
#include <string.h>

#include "hook/check/trial/rehearsal.h"
#include "hook/check/trial/saved_state.h"
#include "hook/slurm/client/accounting.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* Errors that come of the sandbox, where every peer is down and the jobs' scripts are read-only. */
static bool is_sandbox_noise(const struct review *review, const char *line)
{
	static const char *const phrases[] = {
		"Connection refused", "PersistInit", "DBD_", "rmdir(", "unlink(",
		"configured group" /* warnings.c says this better */};

	for (size_t i = 0; i < COUNT_OF(phrases); i++)
		if (strstr(line, phrases[i]) != NULL)
			return true;
	if (accounting_is_on(&review->next.conf) && strcasestr(line, "slurmdbd") != NULL)
		return true;
	return review->draws_topology && strstr(line, "lookup failure for node") != NULL;
}

/* For a node that is in the saved state and has been removed, slurmctld logs two errors. */
static bool is_about_removed_node(const char *line, const char *log)
{
	const char *name = strstr(line, "lookup failure for node \"");
	AUTO_FREE char *sequel = NULL;

	if (name == NULL)
		return strstr(line, "has vanished from configuration") != NULL;
	name = strchr(name, '"') + 1;
	sequel = string_format("Node %.*s has vanished", (int)strcspn(name, "\""), name);
	return strstr(log, sequel) != NULL;
}

/* What slurmctld logs once it has started is about the missing nodes, not about the config. */
static void list_errors(const struct review *review, const struct buffer *log, struct list *errors)
{
	AUTO_FREE char *text = string_copy(buffer_text(log));
	char *rest = text, *line;

	while ((line = text_next_line(&rest)) != NULL &&
	       strstr(line, "child started successfully") == NULL)
		if (strstr(line, "error: ") != NULL && !is_sandbox_noise(review, line) &&
		    strstr(line, "JobId=") == NULL &&
		    !is_about_removed_node(line, buffer_text(log)))
			list_add(errors, strstr(line, "error: "));
}

static bool is_worth_reporting(const struct review *review, const char *error)
{
	AUTO_BUFFER struct buffer explanation = {0};

	trial_config_explain(review, error, &explanation);
	return explanation.length > 0;
}

/* An error that the control logs too is about the saved state. One that a second start does not
 * repeat is about the moment, such as a busy CPU. This stops the daemon. */
static void pass_on_warnings(struct review *review, struct trial_daemon *next,
			     const struct buffer *control_log)
{
	AUTO_LIST struct list errors = {0};
	AUTO_BUFFER struct buffer kept = {0};
	bool repeated = false;

	list_errors(review, &next->log, &errors);
	for (size_t i = 0; i < errors.count; i++) {
		if (control_log != NULL &&
		    strstr(buffer_text(control_log), errors.items[i]) != NULL)
			continue;
		if (!repeated && !is_worth_reporting(review, errors.items[i]))
			continue;
		if (!repeated) {
			trial_daemon_start(next, review, &review->next, 0, NULL);
			trial_daemon_await(next);
			repeated = true;
		}
		if (strstr(buffer_text(&next->log), errors.items[i]) != NULL)
			buffer_printf(&kept, "%s\n", errors.items[i]);
	}
	trial_daemon_stop(next);
	trial_config_explain(review, buffer_text(&kept), &review->hook->warnings);
}

/* A failure counts only if a config that is known to be good passes. */
static bool control_starts(const struct review *review)
{
	AUTO_TRIAL_DAEMON struct trial_daemon control = TRIAL_DAEMON_NONE;
	struct config minimal = {0};

	conf_append(&minimal.conf, SLURM_CONF, 1, "ClusterName=trial\nNodeName=node\n");
	trial_daemon_start(&control, review, review->has_now ? &review->now : &minimal, 0, NULL);
	conf_free(&minimal.conf);
	trial_daemon_await(&control);
	return trial_daemon_await_clean_stop(&control) == TRIAL_STARTED;
}

static enum trial_outcome give_no_verdict(struct review *review, const char *why)
{
	buffer_line(&review->hook->warnings, "the trial was inconclusive: %s", why);
	return TRIAL_INCONCLUSIVE;
}

static enum trial_outcome try_without_state(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_TRIAL_DAEMON struct trial_daemon next = TRIAL_DAEMON_NONE;

	trial_daemon_start(&next, review, &review->next, 0, NULL);
	trial_daemon_await(&next);
	if (trial_daemon_await_clean_stop(&next) == TRIAL_INCONCLUSIVE)
		return give_no_verdict(review, buffer_text(&next.log));
	if (next.outcome == TRIAL_STARTED) {
		pass_on_warnings(review, &next, NULL);
		return TRIAL_STARTED;
	}
	if (!control_starts(review))
		return give_no_verdict(review, review->has_now ? "the config in force fails it too"
							       : "even a minimal config fails it");
	trial_config_explain(review, buffer_text(&next.log), &hook->rejections);
	if (hook->rejections.length == 0)
		buffer_line(&hook->rejections,
			    "slurmctld does not start on it, and does not say why");
	return TRIAL_FAILED;
}

/* Returns TRIAL_FAILED if only the candidate has failed. Unless it is TRIAL_STARTED, `why` has the
 * candidate's log or else the cause. */
static enum trial_outcome rehearse_once(struct review *review, unsigned options, const char *state,
					struct buffer *why)
{
	AUTO_TRIAL_DAEMON struct trial_daemon control = TRIAL_DAEMON_NONE;
	AUTO_TRIAL_DAEMON struct trial_daemon next = TRIAL_DAEMON_NONE;
	size_t holds = review->hook->holds.length;
	struct job_numbers live_jobs = {0};
	bool has_live_jobs;

	buffer_free(why);
	jobs_free(&review->jobs);
	reservations_free(&review->reservations);
	trial_daemon_start(&next, review, &review->next, options | TRIAL_CONFIG_WITH_STATE, state);
	trial_daemon_start(&control, review, &review->now, options | TRIAL_CONFIG_WITH_STATE,
			   state);
	has_live_jobs = queue_list_numbers(review, &live_jobs);
	if (trial_daemon_await(&next) == TRIAL_STARTED &&
	    trial_daemon_await(&control) == TRIAL_STARTED)
		review->rehearsed = rehearsal_compare(review, &control, &next,
						      has_live_jobs ? &live_jobs : NULL, why) == 0;
	list_free(&live_jobs.pending);
	list_free(&live_jobs.started);
	trial_daemon_await(&control);
	if (trial_daemon_check_alive(&next) == TRIAL_STARTED && review->rehearsed) {
		if (!review->approved)
			pass_on_warnings(review, &next, &control.log);
		return TRIAL_STARTED;
	}
	review->rehearsed = false;
	buffer_truncate(&review->hook->holds, holds);
	if (trial_daemon_check_alive(&control) == TRIAL_FAILED) {
		buffer_line(why, "the config in force does not start on the saved state");
		return TRIAL_INCONCLUSIVE;
	}
	if (next.outcome != TRIAL_STARTED || control.outcome != TRIAL_STARTED) {
		buffer_free(why);
		buffer_add(why, buffer_text(control.outcome != TRIAL_STARTED ? &control.log
									     : &next.log));
	}
	return control.outcome == TRIAL_STARTED && (next.outcome == TRIAL_FAILED || next.timed_out)
		       ? TRIAL_FAILED
		       : TRIAL_INCONCLUSIVE;
}

static enum trial_outcome rehearse(struct review *review, struct buffer *why)
{
	const struct conf *now = &review->now.conf;
	AUTO_FREE char *state = path_join(review->scratch, "state");
	enum trial_outcome outcome = TRIAL_INCONCLUSIVE;

	/* A real change is reviewed again in the gate, but a dry run is not. */
	if (review->hook->dry_run)
		saved_state_await_fresh(now);
	if (saved_state_copy(now, state) < 0) {
		buffer_printf(why, "cannot copy the saved state to %s: %m", state);
	} else {
		/* The cache lacks a QOS or a TRES that is new, so a failure with it proves nothing.
		 */
		if (accounting_is_on(now) && saved_state_has(now, "assoc_mgr_state"))
			outcome = rehearse_once(review, TRIAL_CONFIG_WITH_ACCOUNTING, state, why);
		if (outcome != TRIAL_STARTED)
			outcome = rehearse_once(review, 0, state, why);
	}
	tree_remove(state);
	return outcome;
}

int trial_run(struct review *review)
{
	struct hook *hook = review->hook;
	bool rehearses = review->needs_rehearsal && review->has_now && !hook->offline &&
			 hook->rejections.length == 0 && saved_state_has(&review->now.conf, ".");
	AUTO_BUFFER struct buffer why = {0};
	enum trial_outcome outcome = rehearses ? rehearse(review, &why) : TRIAL_INCONCLUSIVE;

	if (outcome == TRIAL_STARTED)
		return 0;
	if (try_without_state(review) == TRIAL_FAILED)
		return -1;
	/* slurmctld may take five minutes to save a dynamic node that has joined. The gate has it.
	 */
	if (outcome == TRIAL_FAILED && review->dynamic_nodes.count > 0) {
		if (hook->dry_run)
			give_no_verdict(review, "the saved state may lack a new dynamic node");
	} else if (outcome == TRIAL_FAILED) {
		buffer_line(
			&hook->holds,
			"slurmctld would not start on its saved jobs and nodes with this config");
		if (strstr(buffer_text(&why), "error: ") != NULL ||
		    strstr(buffer_text(&why), "fatal: ") != NULL)
			trial_config_explain(review, buffer_text(&why), &hook->holds);
		else
			buffer_line(&hook->holds, "%.300s", buffer_text(&why));
	} else if (rehearses) {
		buffer_line(&hook->warnings,
			    "the change was NOT rehearsed, so only the built-in rules "
			    "protect jobs from it: %s",
			    buffer_text(&why));
	}
	return 0;
}
