/* When one service starts, stops, backs off or is given up on. */
#include "init/service/lifecycle.h"

#include "lib/base/clock.h"
#include "lib/protocol/launch.h"

enum { FIRST_BACKOFF_MS = 100, LONGEST_BACKOFF_MS = 30000, FAILURES_IN_A_LOOP = 3 };

bool lifecycle_is_running(const struct lifecycle *life)
{
	return life->state == STATE_STARTING || life->state == STATE_READY ||
	       life->state == STATE_STOPPING;
}

static void note_crash(struct lifecycle *life, int64_t now_ms)
{
	if (life->oneshot) {
		life->state = STATE_FAILED;
		return;
	}
	if (life->failures == 0)
		life->failing_since_ms = now_ms;
	life->due_ms = now_ms;
	if (life->failures > 0)
		life->due_ms +=
			clock_backoff(life->failures - 1, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
	life->failures++;
	life->state = STATE_BACKOFF;
}

static void note_end(struct lifecycle *life, enum lifecycle_event event, int64_t now_ms)
{
	if (life->state == STATE_STOPPING) {
		life->state = STATE_STOPPED;
	} else if (event == EVENT_SUCCEEDED) {
		life->state = STATE_DONE;
	} else if (event == EVENT_CRASHED) {
		note_crash(life, now_ms);
	} else if (event == EVENT_RESPAWNING) {
		life->state = STATE_STARTING;
		life->hurry = true;
	} else {
		life->state = STATE_STOPPED;
		life->wanted = false;
	}
}

/* Time spent ready never counts as time down, and a long time ready resets the failure count. */
static void credit_readiness(struct lifecycle *life, int64_t now_ms)
{
	int64_t ready_ms = now_ms - life->ready_since_ms;

	if (life->state != STATE_READY)
		return;
	life->failing_since_ms += ready_ms;
	if (ready_ms >= LAUNCH_STABLE_MS)
		life->failures = 0;
}

void lifecycle_note(struct lifecycle *life, enum lifecycle_event event, int64_t now_ms)
{
	if (event != EVENT_READY)
		credit_readiness(life, now_ms);
	switch (event) {
	case EVENT_SUPERVISED:
		life->supervised = true;
		if (lifecycle_is_running(life))
			note_end(life, EVENT_RESPAWNING, now_ms);
		break;
	case EVENT_UP:
		life->restarts += life->has_run;
		life->has_run = true;
		/* Unless we asked for it, an admin did, with s6-svc -u. */
		life->wanted |= !lifecycle_is_running(life);
		if (life->state != STATE_STOPPING)
			life->state = STATE_STARTING;
		break;
	case EVENT_READY:
		if (life->state == STATE_STARTING && !life->oneshot) {
			life->state = STATE_READY;
			life->ready_since_ms = now_ms;
		}
		break;
	case EVENT_ENDING:
		if (life->state == STATE_READY)
			life->state = STATE_STARTING;
		break;
	case EVENT_SUCCEEDED:
	case EVENT_CRASHED:
	case EVENT_RESPAWNING:
	case EVENT_TAKEN_DOWN:
		note_end(life, event, now_ms);
		break;
	}
}

static enum lifecycle_command decide_running(struct lifecycle *life, struct clearance allowed,
					     int64_t now_ms)
{
	bool hurry = life->hurry;

	if (life->state == STATE_STOPPING)
		return COMMAND_NONE;
	/* Start it even if it is to stop: s6 reports a stop only for a service that is up. */
	life->hurry = false;
	if (hurry)
		return COMMAND_UP;
	if ((life->wanted && !life->restart) || !allowed.may_stop)
		return COMMAND_NONE;
	credit_readiness(life, now_ms);
	life->state = STATE_STOPPING;
	return COMMAND_DOWN;
}

enum lifecycle_command lifecycle_decide(struct lifecycle *life, struct clearance allowed,
					int64_t now_ms)
{
	if (lifecycle_is_running(life))
		return decide_running(life, allowed, now_ms);
	if (!life->wanted)
		life->state = STATE_STOPPED;
	else if (life->state == STATE_STOPPED || life->restart)
		life->state = STATE_WAITING;
	life->restart = false;
	if (!life->supervised)
		return COMMAND_NONE;
	/* Dependencies delay a first start, but never a restart after a crash. */
	if (life->state == STATE_WAITING ? !allowed.may_start
					 : life->state != STATE_BACKOFF || now_ms < life->due_ms)
		return COMMAND_NONE;
	life->state = STATE_STARTING;
	return COMMAND_UP;
}

void lifecycle_start(struct lifecycle *life, bool again)
{
	life->wanted = true;
	life->restart |= again || life->state == STATE_FAILED;
	life->due_ms = 0;
	if (life->state != STATE_READY || again)
		life->failures = 0;
}

void lifecycle_dismiss(struct lifecycle *life, int64_t now_ms)
{
	life->supervised = false;
	if (!life->wanted || !lifecycle_is_running(life))
		return;
	credit_readiness(life, now_ms);
	life->state = STATE_STOPPING;
	life->restart = true;
}

int64_t lifecycle_deadline(const struct lifecycle *life)
{
	return life->state == STATE_BACKOFF && life->supervised ? life->due_ms : NEVER;
}

int64_t lifecycle_budget_end(const struct lifecycle *life, int64_t budget_ms)
{
	if (life->state != STATE_BACKOFF || life->failures < FAILURES_IN_A_LOOP)
		return NEVER;
	return clock_deadline(life->failing_since_ms, budget_ms);
}

const char *lifecycle_state_name(enum service_state state)
{
	static const char *const names[] = {
		[STATE_WAITING] = "waiting", [STATE_STARTING] = "starting",
		[STATE_READY] = "ready",     [STATE_DONE] = "done",
		[STATE_BACKOFF] = "backoff", [STATE_STOPPING] = "stopping",
		[STATE_STOPPED] = "stopped", [STATE_FAILED] = "failed",
	};

	return names[state];
}
