/* Removing the dynamic nodes that are gone for good. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Zero-initialise it. It is not stored: a restart only makes the nodes wait longer. */
struct absences {
	struct absence {
		char *name;
		int64_t since_ms;
		char *excuse; /* why it stays, as last told */
	} *items;	      /* sorted */
	size_t count;
};

/* Takes note of who is away, and deletes those that have been for long enough. */
void removal_advance(struct absences *absences, const struct shown *shown, const struct conf *conf);
