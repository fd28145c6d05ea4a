/* Monotonic time in milliseconds, deadlines and back-off. */
#include "lib/base/clock.h"

#include <limits.h>
#include <poll.h>
#include <time.h>

#include "lib/base/memory.h"

int64_t clock_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_deadline(int64_t now_ms, int64_t limit_ms)
{
	return limit_ms > 0 ? now_ms + limit_ms : NEVER;
}

int clock_timeout(int64_t deadline_ms)
{
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (deadline_ms == NEVER)
		return -1;
	return left_ms < 0 ? 0 : (int)MIN(left_ms, INT_MAX);
}

int64_t clock_backoff(unsigned attempts, int64_t first_ms, int64_t longest_ms)
{
	int64_t delay_ms = first_ms << MIN(attempts, 20U);

	return MIN(delay_ms, longest_ms);
}

void clock_sleep(int64_t duration_ms)
{
	poll(NULL, 0, (int)duration_ms);
}
