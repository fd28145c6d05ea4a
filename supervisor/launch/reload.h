/* Passing signals on to a run, and learning how a reload went. */
#pragma once

#include "launch/run.h"

void reload_forward(struct run *run, int signal_number);
/* Forwards the signal, and reports to the init when the service has answered it. */
void reload_request(struct run *run, int signal_number);
/* A process, new or the same, has taken the configuration or died of it. */
void reload_concluded(struct run *run, pid_t reader, bool accepted);
/* Returns when it next has something to do. */
int64_t reload_advance(struct run *run, int64_t now_ms);
