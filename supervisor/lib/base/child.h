/* A short-lived child with a deadline, in its own process group, whose output is kept. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* What child_code() gives when there is no exit code. */
enum { CHILD_TIMED_OUT = -1, CHILD_KILLED = -2, CHILD_CANNOT_RUN = 127 };

struct child {
	pid_t pid; /* 0 when it is not running */
	int fd;	   /* stdout and stderr; poll it, then call child_read() */
	int64_t deadline_ms;
	bool timed_out;
	int status;
	size_t output_limit;
	struct buffer output;
};

#define CHILD_NONE ((struct child){.fd = -1})
#define AUTO_CHILD __attribute__((cleanup(child_free)))

/* Like fork(), but true only in the child, which ends with _exit(). If there can be no child, it
 * is as if one had ended with CHILD_KILLED and said why. */
bool child_fork(struct child *child, int64_t timeout_ms);
/* Runs a program from PATH. settings, which may be NULL, is as for environment_apply(). */
void child_start(struct child *child, char *const *argv, const struct list *settings,
		 int64_t timeout_ms);
void child_read(struct child *child);
/* Offers what wait() gave, which counts only if it was this child. */
void child_claim(struct child *child, pid_t pid, int status);
/* Kills the child if it is late. */
void child_enforce(struct child *child, int64_t now_ms);
int child_code(const struct child *child);
/* Kills it if it still runs. Reaping it is left to the caller's loop. */
void child_free(struct child *child);

/* For programs that may block: waits for the end and returns child_code(). */
int child_wait(struct child *child);
/* Start and wait in one. output, if not NULL, gets what it printed. */
int child_run(const char *const *argv, const struct list *settings, int64_t timeout_ms,
	      struct buffer *output);

/* Each "NAME=value" sets a variable, and each bare "NAME" removes one. */
void environment_apply(const struct list *settings);
/* Has this process read nothing, and write both its outputs to fd unless that is negative. */
void streams_redirect(int fd);
/* Gives a process that is about to exec the signal handling of a new one. */
void signals_reset(void);
/* Replaces this process, or says why not and exits with CHILD_CANNOT_RUN. */
_Noreturn void program_exec(char *const *argv);
/* Runs a program in this process group, with this output, and returns its exit code. */
int program_run(char *const *argv);
/* Where PATH has the program, which the caller frees, or NULL. */
char *program_find(const char *name);
