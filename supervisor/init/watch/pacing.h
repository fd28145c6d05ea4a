/* When to look at a mount after its events. It decides and does nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pacing {
	bool dirty;
	bool committed;
	bool burst; /* a look has already begun in this run of events */
	int64_t dirty_since_ms;
	int64_t last_event_ms;
	int64_t settled_ms;
};

/* A commit is the kubelet's atomic switch, after which there is nothing to wait for. */
void pacing_touch(struct pacing *pacing, bool commit, int64_t now_ms);
int64_t pacing_due(const struct pacing *pacing);
void pacing_begin(struct pacing *pacing);
