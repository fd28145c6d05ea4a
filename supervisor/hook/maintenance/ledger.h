/* What has been asked of Slurm, kept on the volume: Slurm forgets a job after MinJobAge. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

enum turn_state {
	TURN_HELD, /* submitted, but it cannot start before it is in the ledger */
	TURN_QUEUED,
	TURN_RUNNING,
	TURN_DONE,
	TURN_FAILED,
	TURN_DENIED, /* the node would not let it become its user */
	TURN_CANCELLED,
	TURN_LOST, /* it left the queue unseen, and may have run */
	TURN_STATES,
};

/* One node's one run of a window's command. */
struct turn {
	char window[64], node[256];
	enum turn_state state;
	char job[16];
	char terms[17];	 /* a digest of what the job was submitted with */
	int64_t until_s; /* the latest end that its window has had */
};

/* Zero-initialise it. */
struct ledger {
	bool reserved; /* Slurm may have reservations of ours */
	struct turn *turns;
	size_t count;
	struct buffer stored;
};

#define AUTO_LEDGER __attribute__((cleanup(ledger_free)))

int ledger_read(struct ledger *ledger, struct buffer *error);
/* Durably, and only if it has changed. An empty ledger leaves no file. */
int ledger_write(struct ledger *ledger, struct buffer *error);
struct turn *ledger_find(const struct ledger *ledger, const char *window, const char *node);
/* The last turn takes its place. */
void ledger_drop(struct ledger *ledger, struct turn *turn);
void ledger_free(struct ledger *ledger);

/* Whether its job may still be in the queue. */
bool turn_is_open(const struct turn *turn);
