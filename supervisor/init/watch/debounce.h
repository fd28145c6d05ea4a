/* When to read a mount after its events. It only decides. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct debounce {
	bool dirty;
	bool committed;
	bool burst; /* a reading has already begun in this burst of events */
	int64_t dirty_since_ms;
	int64_t last_event_ms;
	int64_t settled_ms;
};

/* A commit is the kubelet's atomic switch, after which there is nothing to wait for. */
void debounce_touch(struct debounce *debounce, bool commit, int64_t now_ms);
int64_t debounce_due(const struct debounce *debounce);
void debounce_begin(struct debounce *debounce);
