/* Keeping s6-svscan running. */
#pragma once

#include "init/daemon/init.h"

/* Returns -1 with errno set. */
int scanner_open(struct scanner *scanner);
void scanner_advance(struct scanner *scanner, int64_t now_ms);
void scanner_poll(struct scanner *scanner, struct poller *poller);
/* Takes note that it has ended. Returns -1 if it cannot run at all. */
int scanner_ended(struct scanner *scanner, const struct services *services, int status);
