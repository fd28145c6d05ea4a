/* Passing signals on to a run, and learning how a reload went. */
#pragma once

#include "launch/run.h"

/* Queues a signal for the main process. It is sent once the service is ready. */
void reload_forward(struct run *run, int signal_number);
/* Forwards the signal, and reports to the init when the service has answered it. */
void reload_request(struct run *run, int signal_number);
/* The daemon has accepted its configuration, with exit code 0, or refused it. reader is the new
 * process that read the configuration, or 0 if the daemon reloaded in place. */
void reload_concluded(struct run *run, pid_t reader, int exit_code);
/* Sends the pending signals. Returns the time at which to call it again. */
int64_t reload_advance(struct run *run, int64_t now_ms);
