/* Serves the pages over HTTP. Only this file knows libmicrohttpd. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

/* Listens on every address, and serves from a thread of its own until the process ends. */
int server_start(uint16_t port, struct buffer *error);
