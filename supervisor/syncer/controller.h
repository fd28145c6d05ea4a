/* The connection to the service slurm-syncer of the controller that is in control. One request is
 * always open: it has the orders, and is answered when the nodes have changed. */
#pragma once

#include "lib/protocol/syncer.h"
#include "syncer/http.h"
#include "syncer/report.h"

/* Zero-initialise it, and set `report`. Do not move it. */
struct controller {
	struct report *report;
	bool is_current;   /* the last request was answered */
	bool is_confirmed; /* and it had the present orders */
	bool has_news;	   /* the caller clears it */
	char *trouble;	   /* why every controller has failed, or NULL */

	struct buffer orders; /* empty until the first are given, which only asks */
	struct http_call call;
	char mac[SYNCER_MAC_SIZE];
	char *seen;
	size_t index; /* of the controller that is asked */
	struct buffer findings;
	unsigned failures;
	int64_t retry_at_ms;
};

/* `orders` has a section for each node that is to be drained. */
void controller_order(struct controller *controller, const struct buffer *orders);
/* Does what is due, and returns when to call it again if no request makes progress. */
int64_t controller_advance(struct controller *controller);
