/* The containers that have lately come to a controller that is not in control. */
#include "hook/link/visitors.h"

/* A container that finds no controller comes round to each within this time. */
enum { ROUND_MS = 10000 };

static void forget_old(struct visitors *visitors, int64_t now_ms)
{
	if (now_ms < visitors->recent_since_ms + ROUND_MS)
		return;
	list_free(&visitors->older);
	visitors->older = visitors->recent;
	visitors->recent = (struct list){0};
	if (now_ms >= visitors->recent_since_ms + (int64_t)2 * ROUND_MS)
		list_free(&visitors->older);
	visitors->recent_since_ms = now_ms;
}

void visitors_note(struct visitors *visitors, const char *name, int64_t now_ms)
{
	forget_old(visitors, now_ms);
	if (*name != '\0')
		list_add(&visitors->recent, name);
}

size_t visitors_count(struct visitors *visitors, int64_t now_ms)
{
	AUTO_LIST struct list all = {0};

	forget_old(visitors, now_ms);
	list_extend(&all, &visitors->recent);
	list_extend(&all, &visitors->older);
	list_sort_unique(&all);
	return all.count;
}
