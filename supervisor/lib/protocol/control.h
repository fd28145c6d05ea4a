/* Calling an init through its control socket: this container's, or a sidecar's. */
#pragma once

#include "lib/base/record.h"

#define CONTROL_SOCKET_NAME "control"

enum {
	CONTROL_ABSENT = -1,
	CONTROL_SILENT = -2,
	CONTROL_REFUSED = 3, /* a reply to "take-change": the service rejected its new config */
	CONTROL_NOT_NOW = 4, /* the same, with LAUNCH_EXIT_NOT_NOW */
};

/* Returns the exit code that the init gives, with its text in `reply`, or one of the above, with
 * errno set. A timeout of 0 is no limit. */
int control_call(const char *run_directory, const struct buffer *request, int timeout_s,
		 struct buffer *reply);
/* As control_call(), to this container's init, with a request that has only a command. */
int control_ask(const char *command, int timeout_s, struct buffer *reply);
/* As control_call(), to whichever sidecar runs the service. */
int control_call_about(const char *service, const struct buffer *request, struct buffer *reply);
