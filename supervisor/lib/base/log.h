/* The container's log: one line at a time, each with its source in front. */
#pragma once

#include "lib/base/memory.h"

void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_warn(const char *format, ...) PRINTF_LIKE(1);
void log_error(const char *format, ...) PRINTF_LIKE(1);
/* One line of another program's output. Control characters are escaped. */
void log_relay(const char *source, const char *line, size_t length);

/* Takes the format from SLURM_INIT_LOG_FORMAT. Only the init calls this: the commands that inherit
 * the variable print for people. An unknown value is logged, selects text and returns -1. */
int log_choose_format(void);

/* Lines go straight to stderr until this is called. From then on they queue for stdout and
 * nothing waits for the reader; what overflows the queue is dropped and counted. */
void log_start_queue(void);
/* The descriptor to poll for writing, or -1 when nothing is queued. */
int log_waiting_fd(void);
void log_flush(void);
/* Waits for the reader to take the queue, as long as it takes something every timeout_ms. */
void log_drain(int timeout_ms);
