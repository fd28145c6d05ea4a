/* The header of glibc 2.36, for the bundle. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int pidfd_open(pid_t pid, unsigned flags)
{
	return (int)syscall(__NR_pidfd_open, pid, flags);
}

static inline int pidfd_send_signal(int fd, int number, siginfo_t *info, unsigned flags)
{
	return (int)syscall(__NR_pidfd_send_signal, fd, number, info, flags);
}
