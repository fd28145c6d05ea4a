/* One look at this node's record, and putting right what is amiss. */
#include "hook/compute/reconcile_node.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/drain_reason.h"
#include "hook/common/self.h"
#include "hook/compute/leave.h"
#include "hook/compute/node_jobs.h"
#include "hook/compute/steps.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

static void explain_refusal(struct buffer *why)
{
	AUTO_BUFFER struct buffer config = {0};
	AUTO_FREE char *select = NULL;
	AUTO_FREE char *limit = NULL;

	buffer_printf(why, "the controller has not taken %s as a node", self_name());
	if (ask_config(&config) != ASK_ANSWERED)
		return;
	select = ask_setting(config.data, "SelectType");
	limit = ask_setting(config.data, "MaxNodeCount");
	if (select != NULL && strstr(select, "cons_tres") == NULL)
		buffer_add(why, ": dynamic nodes need SelectType=select/cons_tres");
	else if (limit != NULL)
		buffer_printf(why, "; if MaxNodeCount=%s leaves no room, raise it in slurm.conf",
			      limit);
}

/* SlurmdStartTime is by this node's own clock. */
static bool has_registered(const struct shown *shown, const struct buffer *self)
{
	AUTO_FREE char *started =
		ask_field(shown->count > 0 ? shown->items[0].line : "", "SlurmdStartTime");
	int64_t started_s;

	return text_number(started, &started_s) && started_s >= record_get_number(self, "started");
}

/* Only a restart decides anew whether this is a first join. */
static void hurry_slurmd(const struct shown *shown, struct buffer *why)
{
	if (shown->count == 0)
		explain_refusal(why);
	self_prod("slurmd", shown->count == 0 ? 0 : SIGHUP);
}

/* The controller looks a static node's name up only once, unless it is told the name again. */
static void refresh_address(const struct shown_node *node)
{
	AUTO_FREE char *address = ask_field(node->line, "NodeAddr");
	AUTO_FREE char *target = string_format("NodeName=%s", node->name);
	AUTO_FREE char *setting = string_format("NodeAddr=%s", address);
	const char *argv[] = {"scontrol", "update", target, setting, NULL};
	AUTO_BUFFER struct buffer ignored = {0};

	if (*address != '\0' && !shown_is_dynamic(node))
		ask(NULL, argv, &ignored);
}

/* Slurm notices a lost batch script only if it is old enough, and else not for half an hour. */
static void requeue_dead_jobs(const struct shown_node *node, int64_t first_start_s)
{
	AUTO_WORK struct work work = {0};

	if (!shown_has_jobs(node) || work_ask(&work) != ASK_ANSWERED)
		return;
	for (size_t i = 0; i < work.count; i++)
		if (text_equal(work.items[i].batch_host, node->name) &&
		    work.items[i].start_s <= first_start_s && !steps_has_job(work.items[i].number))
			work_requeue(&work.items[i], "it ended with this node's last container");
}

/* A node that has no such reason was known after all. */
static int take_first_state(const struct shown_node *node)
{
	AUTO_BUFFER struct buffer note = {0};

	if (!text_starts(node->reason, REASON_JOINING) || !self_recall(NOTE_FIRST, &note))
		return 0;
	if (self_set_state(record_get(&note, "state"), record_get(&note, "reason")) < 0)
		return -1;
	fprintf(stderr, "%s has joined in the state %s\n", self_name(), record_get(&note, "state"));
	self_forget(NOTE_FIRST);
	return 0;
}

/* A node that is resumed counts as silent until it registers again. */
static int resume(void)
{
	if (self_set_state("RESUME", NULL) < 0)
		return -1;
	fprintf(stderr, "%s is back in service\n", self_name());
	self_prod("slurmd", SIGHUP);
	return 0;
}

static enum standing tend_registered(const struct shown_node *node, const struct buffer *self)
{
	static const enum standing standings[] = {[LEAVING_EMPTY] = STANDING_DRAINED,
						  [LEAVING_BUSY] = STANDING_BUSY,
						  [LEAVING_UNHEARD] = STANDING_UNHEARD};
	AUTO_BUFFER struct buffer note = {0};
	bool arriving = !self_recall(NOTE_ARRIVED, &note);
	/* A new container is how a dynamic node comes back, whatever ReturnToService says. */
	bool was_lost = arriving && self_is_dynamic() && reasons_is_absence(node);

	if (arriving) {
		refresh_address(node);
		requeue_dead_jobs(node, record_get_number(self, "first"));
		if (reasons_is_foreign(node) && !text_starts(node->reason, "slurm-init:"))
			fprintf(stderr, "%s stays out of service: %s\n", node->name, node->reason);
	}
	if (take_first_state(node) < 0 ||
	    (!leave_has_begun() && (reasons_is_own(node) || was_lost) && resume() < 0))
		return STANDING_UNHEARD;
	self_note(NOTE_ARRIVED, &note);
	return leave_has_begun() ? standings[leave_advance(node)] : STANDING_SETTLED;
}

enum standing tend_node(bool impatient, struct buffer *why)
{
	AUTO_CLOSE int turn = self_lock();
	AUTO_BUFFER struct buffer self = {0};
	AUTO_SHOWN struct shown shown = {0};

	setenv("SLURM_TIME_FORMAT", "%s", 1);
	self_recall(NOTE_NODE, &self);
	if (self_ask(&shown, self_name()) != ASK_ANSWERED) {
		buffer_add(why, buffer_text(&shown.text));
		return STANDING_UNHEARD;
	}
	if (has_registered(&shown, &self))
		return tend_registered(&shown.items[0], &self);
	/* A slurmd that is down must not keep its node from draining. */
	if (shown.count > 0 && leave_has_begun())
		return leave_advance(&shown.items[0]) == LEAVING_EMPTY ? STANDING_DRAINED
								       : STANDING_BUSY;
	if (impatient && self_is_dynamic())
		hurry_slurmd(&shown, why);
	return STANDING_UNKNOWN;
}
