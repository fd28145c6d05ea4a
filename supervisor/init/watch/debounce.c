/* When to read a mount after its events. */
#include "init/watch/debounce.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"

enum {
	SETTLE_MS = 50,	    /* an editor's rename, write and delete fit in this */
	BURST_GAP_MS = 100, /* events closer than this are one burst */
	LONGEST_WAIT_MS = 1000,
};

void debounce_touch(struct debounce *debounce, bool commit, int64_t now_ms)
{
	if (now_ms - debounce->last_event_ms >= BURST_GAP_MS)
		debounce->burst = false;
	if (!debounce->dirty)
		debounce->dirty_since_ms = now_ms;
	if (debounce->burst)
		debounce->settled_ms = now_ms + BURST_GAP_MS;
	else if (commit)
		debounce->settled_ms = now_ms;
	/* The links that the kubelet adds and removes after a commit do not put it off. */
	else if (!debounce->dirty || !debounce->committed)
		debounce->settled_ms = now_ms + SETTLE_MS;
	debounce->committed = commit || (debounce->dirty && debounce->committed);
	debounce->dirty = true;
	debounce->last_event_ms = now_ms;
}

int64_t debounce_due(const struct debounce *debounce)
{
	if (!debounce->dirty)
		return NEVER;
	return MIN(debounce->settled_ms, debounce->dirty_since_ms + LONGEST_WAIT_MS);
}

void debounce_begin(struct debounce *debounce)
{
	debounce->burst = debounce->dirty;
	debounce->dirty = false;
}
