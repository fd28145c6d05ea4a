/* Draining this node, and emptying it before its container ends. */
#include "hook/compute/leave.h"

#include <stdio.h>

#include "hook/common/drain_reason.h"
#include "hook/common/self.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/steps.h"
#include "lib/base/clock.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

enum {
	FIRST_LOOK_MS = 50,
	LONGEST_LOOK_MS = 1000,
	IDLE_PATIENCE_MS = 3000, /* for the controller, with no job here to wait for */
	REQUEUE_TIME_MS = 2000,	 /* past the grace: for jobs to go on SIGTERM */
	LAST_WORD_MS = 1500,	 /* and then to mark the node down */
};

bool leave_has_begun(void)
{
	AUTO_BUFFER struct buffer note = {0};

	return self_recall(NOTE_DRAIN, &note);
}

int leave_begin(void)
{
	AUTO_BUFFER struct buffer note = {0};

	record_put_number(&note, "since", clock_now_ms());
	return leave_has_begun() ? 0 : self_note(NOTE_DRAIN, &note);
}

static enum leaving requeue(bool all)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_BUFFER struct buffer note = {0};
	AUTO_WORK struct work work = {0};

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	self_recall(NOTE_DRAIN, &note);
	if (work_ask(&work) != ASK_ANSWERED)
		return LEAVING_UNHEARD;
	for (size_t i = 0; i < work.count; i++) {
		if (all)
			work_requeue(&work.items[i], "the grace period is over");
		else if (work_is_due(&work.items[i], &settings,
				     clock_now_ms() - record_get_number(&note, "since")))
			work_requeue(&work.items[i], "nodesetUpdateJobPreemption asks for it");
	}
	return work.count > 0 ? LEAVING_BUSY : LEAVING_EMPTY;
}

/* Another's reason stays, so that the node does not take it for its own when it returns. */
static int drain(const struct shown_node *node)
{
	if (reasons_is_foreign(node) || (reasons_is_own(node) && shown_is(node, "DRAIN")))
		return 0;
	if (self_set_state("DRAIN", REASON_LEAVING) < 0)
		return -1;
	fprintf(stderr, "%s drains\n", node->name);
	return 0;
}

enum leaving leave_advance(const struct shown_node *node)
{
	return drain(node) < 0 ? LEAVING_UNHEARD : requeue(false);
}

static enum leaving look(bool grace_is_over)
{
	AUTO_SHOWN struct shown shown = {0};

	if (self_ask(&shown, self_name()) != ASK_ANSWERED)
		return LEAVING_UNHEARD;
	if (shown.count == 0)
		return LEAVING_EMPTY;
	return drain(&shown.items[0]) < 0 ? LEAVING_UNHEARD : requeue(grace_is_over);
}

static enum leaving wait_until_empty(int64_t end_ms, bool grace_is_over)
{
	enum leaving state = LEAVING_UNHEARD;

	for (unsigned looks = 0; looks == 0 || clock_now_ms() < end_ms; looks++) {
		int64_t pause_ms = clock_backoff(looks, FIRST_LOOK_MS, LONGEST_LOOK_MS);

		ask_until(steps_any() ? end_ms : MIN(end_ms, clock_now_ms() + IDLE_PATIENCE_MS));
		state = look(grace_is_over);
		if (state == LEAVING_EMPTY || (state == LEAVING_UNHEARD && !steps_any()))
			break;
		clock_sleep(MAX(MIN(pause_ms, end_ms - clock_now_ms()), 0));
	}
	return state;
}

/* DOWN also ends, as a node failure, the jobs that could not be requeued or are slow to go. */
static void mark_down(void)
{
	AUTO_SHOWN struct shown shown = {0};

	if (shown_ask(&shown, NULL, self_name()) != ASK_ANSWERED || shown.count == 0)
		return;
	if (!reasons_is_foreign(&shown.items[0]))
		self_set_state("DOWN", REASON_STOPPED);
	else if (shown_has_jobs(&shown.items[0]))
		self_set_state("DOWN", shown.items[0].reason);
}

void leave_for_good(void)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	int64_t grace_end_ms;
	enum leaving state = LEAVING_BUSY;

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	grace_end_ms = clock_now_ms() + settings.grace_ms;
	leave_begin();
	if (clock_now_ms() < grace_end_ms)
		state = wait_until_empty(grace_end_ms, false);
	/* The last look may have been cut short by the end of the grace. */
	if (state == LEAVING_BUSY || (state == LEAVING_UNHEARD && clock_now_ms() >= grace_end_ms))
		state = wait_until_empty(clock_now_ms() + REQUEUE_TIME_MS, true);
	ask_until(clock_now_ms() + LAST_WORD_MS);
	if (state != LEAVING_UNHEARD || steps_any())
		mark_down();
	if (state == LEAVING_UNHEARD)
		fputs("the controller was not told that this node stops; it will requeue any job "
		      "here after SlurmdTimeout, or when the node returns\n",
		      stderr);
	steps_kill();
}
