/* One round of making Slurm agree with the windows. Any round may be the first after a crash. */
#pragma once

#include "hook/maintenance/ledger.h"
#include "hook/maintenance/survey.h"
#include "hook/maintenance/windows.h"

#define ROUND_PREFIX "maintenance-" /* and the window's name: its reservation's and its jobs' */

enum round_pace {
	ROUND_REST, /* nothing can change until the files do */
	ROUND_SLOW,
	ROUND_FAST,
};

/* Zero-initialise it. */
struct round {
	struct windows windows;
	struct ledger ledger;
	struct survey survey;
	int64_t now_s;

	struct buffer report;	/* how things stand, in lines that start "WINDOW: " */
	struct buffer problems; /* why the reservations are not as the files say */
	enum round_pace pace;
};

#define AUTO_ROUND __attribute__((cleanup(round_free)))

void round_make(struct round *round, const char *directory);
/* Reports "WINDOW: NODES: what", unless there are no such nodes. */
void round_report(struct round *round, const struct window *window, const struct list *nodes,
		  const char *what);
void round_free(struct round *round);
