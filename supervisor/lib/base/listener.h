/* A TCP socket that listens on every address. libmicrohttpd's own bind would not say why it failed.
 */
#pragma once

#include <stdint.h>

/* Returns a descriptor that does not block and that the caller owns, or -1 with errno set. */
int listener_open(uint16_t port);
