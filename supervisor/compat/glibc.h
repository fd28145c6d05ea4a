/* What the source takes from glibc 2.32 to 2.36, for the bundle, which is built on 2.31. That build
 * puts this file in front of every other, and this directory on the include path. */
#pragma once

#include <linux/close_range.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYS_landlock_add_rule __NR_landlock_add_rule
#define SYS_landlock_create_ruleset __NR_landlock_create_ruleset
#define SYS_landlock_restrict_self __NR_landlock_restrict_self

static inline int close_range(unsigned first, unsigned last, int flags)
{
	return (int)syscall(__NR_close_range, first, last, flags);
}

static inline void closefrom(int first)
{
	close_range((unsigned)first, ~0U, 0);
}

/* The kernel gives up to 256 bytes whole, and no caller asks for more. */
static inline void arc4random_buf(void *bytes, size_t length)
{
	if (getrandom(bytes, length, 0) != (ssize_t)length)
		abort();
}

static inline uint32_t arc4random(void)
{
	uint32_t number;

	arc4random_buf(&number, sizeof(number));
	return number;
}

static inline uint32_t arc4random_uniform(uint32_t bound)
{
	return (uint32_t)((uint64_t)arc4random() * bound >> 32);
}

#define NAMED(name) [SIG##name] = #name

static inline const char *sigabbrev_np(int number)
{
	static const char *const names[NSIG] = {
		NAMED(HUP),    NAMED(INT),  NAMED(QUIT), NAMED(ILL),  NAMED(TRAP), NAMED(ABRT),
		NAMED(BUS),    NAMED(FPE),  NAMED(KILL), NAMED(USR1), NAMED(SEGV), NAMED(USR2),
		NAMED(PIPE),   NAMED(ALRM), NAMED(TERM), NAMED(CHLD), NAMED(CONT), NAMED(STOP),
		NAMED(TSTP),   NAMED(TTIN), NAMED(TTOU), NAMED(URG),  NAMED(XCPU), NAMED(XFSZ),
		NAMED(VTALRM), NAMED(PROF), NAMED(POLL), NAMED(PWR),  NAMED(SYS),  NAMED(WINCH),
		NAMED(STKFLT),
	};

	return number > 0 && number < NSIG ? names[number] : NULL;
}

#undef NAMED
