/* When one service starts, stops, backs off or is given up on. It only decides; service.c acts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum service_state {
	STATE_WAITING, /* for what it depends on */
	STATE_STARTING,
	STATE_READY,
	STATE_DONE, /* a oneshot that succeeded */
	STATE_BACKOFF,
	STATE_STOPPING,
	STATE_STOPPED,
	STATE_FAILED, /* a oneshot that failed */
};

enum lifecycle_event {
	EVENT_SUPERVISED, /* a new s6-supervise, which has the service down */
	EVENT_UP,
	EVENT_READY,
	EVENT_ENDING, /* the process is gone; one of the events below follows */
	EVENT_SUCCEEDED,
	EVENT_CRASHED,	  /* and s6 leaves the next start to us */
	EVENT_RESPAWNING, /* s6 will start it again */
	EVENT_TAKEN_DOWN, /* s6 was told to keep it down */
};

enum lifecycle_command { COMMAND_NONE, COMMAND_UP, COMMAND_DOWN };

struct lifecycle {
	enum service_state state;
	bool oneshot;
	bool wanted;
	bool restart; /* stop first, then go on as wanted */
	bool hurry;   /* tell s6 not to wait its usual second */
	bool supervised;
	bool has_run;
	unsigned restarts;
	unsigned failures;	  /* in a row */
	int64_t failing_since_ms; /* the first failure, plus the time spent ready since */
	int64_t ready_since_ms;
	int64_t due_ms;
};

struct clearance {
	bool may_start; /* all that it depends on is ready */
	bool may_stop;	/* nothing that must stop before it still runs */
};

void lifecycle_note(struct lifecycle *life, enum lifecycle_event event, int64_t now_ms);
enum lifecycle_command lifecycle_decide(struct lifecycle *life, struct clearance allowed,
					int64_t now_ms);
/* Starts the service now, cutting a back-off short; with `again`, even if it runs or has run. */
void lifecycle_start(struct lifecycle *life, bool again);
/* Notes that its s6-supervise will stop it and exit. It starts again under the next supervisor. */
void lifecycle_dismiss(struct lifecycle *life, int64_t now_ms);
bool lifecycle_is_running(const struct lifecycle *life);
/* When lifecycle_decide() next has something to do without an event. */
int64_t lifecycle_deadline(const struct lifecycle *life);
/* When a service in a crash loop, if it stays down, will have been down for the whole budget. */
int64_t lifecycle_budget_end(const struct lifecycle *life, int64_t budget_ms);
const char *lifecycle_state_name(enum service_state state);
