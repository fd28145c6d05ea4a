/* The two ends of slurm-link. Each runs until SIGTERM ends the process, as there is nothing to
 * save, and returns only if it cannot start. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

void controller_run(uint16_t port, struct buffer *error);
void node_run(const char *role, uint16_t port, struct buffer *error);
/* The service slurm-syncer, which does likewise. */
void syncer_server_run(uint16_t port, struct buffer *error);
/* Not an end: sends one request, and returns what link_knock() does. */
int knock_run(const char *host, uint16_t port, const char *munge_socket);
