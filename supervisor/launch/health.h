/* Probing a run: until it is ready, after a reload, and as its watchdog. */
#pragma once

#include "launch/run.h"

/* The service claims to be ready, for the first time or after a reload. */
void health_confirm(struct run *run);
/* Returns when it next has something to do. */
int64_t health_advance(struct run *run, int64_t now_ms);
