/* The control socket. No client can keep the loop waiting or crowd out an admin. */
#pragma once

#include "init/daemon/init.h"

struct control {
	int fd;
	bool has_connection;
	struct client **items;
	size_t count;
};

/* Returns -1 with errno set. */
int control_open(struct control *control);
void control_poll(struct control *control, struct poller *poller);
/* Returns whether a request was begun, in which case the rest of the init has work to do. */
bool control_advance(struct control *control, struct init *init, int64_t now_ms);
