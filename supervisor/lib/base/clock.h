/* Monotonic time in milliseconds, deadlines and back-off. */
#pragma once

#include <stdint.h>

#define NEVER INT64_MAX

int64_t clock_now_ms(void);
/* now_ms + limit_ms, or NEVER if limit_ms is 0. */
int64_t clock_deadline(int64_t now_ms, int64_t limit_ms);
/* What to give poll() so that it wakes at the deadline. */
int clock_timeout(int64_t deadline_ms);
/* first_ms, doubled for each earlier attempt, and at most longest_ms. */
int64_t clock_backoff(unsigned attempts, int64_t first_ms, int64_t longest_ms);
void clock_sleep(int64_t duration_ms);
