/* Removing the dynamic nodes that are gone for good. */
#pragma once

#include "hook/slurm/client/node_info.h"

/* Zero-initialise it. It is not stored: a restart only makes the nodes wait longer. */
struct absences {
	struct absence {
		char *name;
		int64_t since_ms;
		char *why_kept; /* as last logged */
	} *items;		/* sorted */
	size_t count;
};

/* Records which nodes are away, and deletes those that have been away for long enough. */
void removal_advance(struct absences *absences, const struct node_infos *infos,
		     const struct conf *conf);
