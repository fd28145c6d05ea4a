/* When to look at a mount after its events. */
#include "init/watch/pacing.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"

enum {
	SETTLE_MS = 50,	    /* an editor's rename, write and delete fit in this */
	BURST_GAP_MS = 100, /* events closer than this are one run */
	LONGEST_WAIT_MS = 1000,
};

void pacing_touch(struct pacing *pacing, bool commit, int64_t now_ms)
{
	if (now_ms - pacing->last_event_ms >= BURST_GAP_MS)
		pacing->burst = false;
	if (!pacing->dirty)
		pacing->dirty_since_ms = now_ms;
	if (pacing->burst)
		pacing->settled_ms = now_ms + BURST_GAP_MS;
	else if (commit)
		pacing->settled_ms = now_ms;
	/* The links that the kubelet adds and removes after a commit do not put it off. */
	else if (!pacing->dirty || !pacing->committed)
		pacing->settled_ms = now_ms + SETTLE_MS;
	pacing->committed = commit || (pacing->dirty && pacing->committed);
	pacing->dirty = true;
	pacing->last_event_ms = now_ms;
}

int64_t pacing_due(const struct pacing *pacing)
{
	if (!pacing->dirty)
		return NEVER;
	return MIN(pacing->settled_ms, pacing->dirty_since_ms + LONGEST_WAIT_MS);
}

void pacing_begin(struct pacing *pacing)
{
	pacing->burst = pacing->dirty;
	pacing->dirty = false;
}
