/* Which watch each inotify hint is about, and when to look without one. */
#pragma once

#include "init/watch/watch.h"

/* Reads the observer's events, and touches the watches that they concern. */
void marks_read_hints(struct watches *set);
/* Takes over the marks that a staging worker has made, from its record. */
void marks_update(struct watches *set, struct watch *watch, const struct buffer *record);
void marks_schedule_rescan(struct watch *watch, int64_t now_ms);
