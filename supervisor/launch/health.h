/* Probing a run: until it is ready, after a reload, and as its watchdog. */
#pragma once

#include "launch/run.h"

/* Starts probing, because the service says that it is ready, at its start or after a reload. */
void health_confirm(struct run *run);
/* Starts or evaluates a probe. Returns the time at which to call it again. */
int64_t health_advance(struct run *run, int64_t now_ms);
