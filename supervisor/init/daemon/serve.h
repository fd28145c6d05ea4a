/* The requests one by one. Each returns as request_serve() does. */
#pragma once

#include "init/daemon/request.h"

/* Adds to the reply, and returns the exit code. */
int request_fail(struct call *call, const char *why);

int serve_diff(struct init *init, struct call *call);
int serve_apply(struct init *init, struct call *call);
int serve_settle(struct init *init, struct call *call);

int serve_start(struct init *init, struct call *call);
int serve_stop(struct init *init, struct call *call);
int serve_await(struct init *init, struct call *call);
int serve_change(struct init *init, struct call *call);
