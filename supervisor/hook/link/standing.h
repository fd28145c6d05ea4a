/* Finding out whether this container runs the controller's config. */
#pragma once

#include "lib/base/buffer.h"

struct json_object;

/* What one look goes by, and what it finds. */
struct standing {
	const char *role;
	struct json_object *status; /* the init's */
	struct buffer notice;
	bool connected;
	bool has_news; /* the notice has changed since the last look */

	const char *state; /* "current", "behind" or "refused" */
	struct buffer reason;
	bool unsettled;	   /* something is in progress, so look again soon */
	int64_t again_ms;  /* when to look again in any case, or 0 */
	struct buffer log; /* a record of `log` lines */
};

/* It may block, so it runs in a child. Adds the record that docs/development/link.md describes, and
 * updates the container's status. */
void standing_find(const char *role, bool has_news, struct buffer *record);
