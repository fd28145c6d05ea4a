/* The receiving end of sd_notify(3). */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define NOTIFY_SOCKET_NAME "notify"

struct notice {
	bool ready;
	pid_t main_pid; /* 0 if the message names none */
};

struct notice notify_parse(const char *message);
/* Does not block. Returns false if there is no message. */
bool notify_receive(int fd, struct notice *notice);
