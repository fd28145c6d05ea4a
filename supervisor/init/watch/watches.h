/* All the watches of a container, as the init's loop sees them. */
#pragma once

#include "init/watch/watch.h"

struct watch *watches_find(const struct watches *set, const char *name);
/* Makes the set match these declarations, and takes them over. */
void watches_declare(struct watches *set, struct entries *specs);
void watches_poll(struct watches *set, struct poller *poller);
void watches_claim(struct watches *set, pid_t pid, int status);
/* Returns whether anything happened, in which case services may have something to do. */
bool watches_advance(struct watches *set, int64_t now_ms);
/* Kills the workers and commands that are running. */
void watches_abandon(struct watches *set);
