/* What /proc says about other processes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct process {
	char name[17];
	char state; /* as ps shows it */
	pid_t parent;
	pid_t group;
};

/* Also works on a zombie. */
bool process_read(pid_t pid, struct process *process);
/* Whether the process catches, blocks or ignores the signal, and so would survive it. */
bool process_handles(pid_t pid, int signal_number);
/* The id most recently handed out in this PID namespace. */
pid_t process_newest(void);
/* Calls `matches` for each process in /proc until it returns true, and returns whether it did. */
bool process_any(bool (*matches)(pid_t pid, const void *context), const void *context);
/* Signals every descendant of this process; as PID 1, everything else in the container. */
void process_signal_descendants(int signal_number);
/* "exit code 3" or "signal KILL", for a wait() status. The caller frees it. */
char *process_describe_status(int status);
/* Reads "HUP", "SIGHUP" or "1". Returns 0 for anything else. */
int process_signal_number(const char *name);
