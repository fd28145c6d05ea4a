/* Unix sockets by path. Each returns a CLOEXEC descriptor that the caller owns, or -1. */
#pragma once

#include <sys/types.h>

/* Replaces what is at path. The socket does not block, and is never more open than mode. */
int socket_bind(const char *path, int type, mode_t mode);
int socket_connect(const char *path, int type);
