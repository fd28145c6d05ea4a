/* What the command line may ask of the init. A request is a record of "command", and maybe "name",
 * "force" and "signal". The reply is an exit code as one digit, then text. */
#pragma once

#include "init/daemon/init.h"
#include "lib/protocol/control.h"

enum { REQUEST_PENDING = -1 };

/* Zero-initialise it, and fill in `request` and `privileged`. */
struct call {
	struct buffer request;
	bool privileged;
	struct buffer reply;
	bool begun;
	bool past_declarations;
	struct awaited_outcome {
		char *watch;
		unsigned serial;
	} *awaited;
	size_t awaited_count, reported_count;
	int code;
};

/* Returns the exit code, or REQUEST_PENDING to be called again after the next event. */
int request_serve(struct init *init, struct call *call);
void request_free(struct call *call);
