/* What the commands of slurm-init-hook share: their side of the check protocol. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/protocol/check.h"

struct hook {
	const char *role;
	const char *watch;
	const char *candidate;
	const char *current; /* NULL if nothing is in use yet */
	bool force, push, offline;

	/* What the check has found so far, a line each. */
	struct buffer rejections, holds, notes;
	enum verdict action;
};

/* Reads the environment. Says so and exits if no watch has called. */
void hook_begin(struct hook *hook);
bool hook_is_role(const struct hook *hook, const char *role);
/* A path beside a generation's files, such as "notes/x". The caller frees it. */
char *hook_beside(const char *files, const char *relative);
/* The same for the directory with a layer's files as they were mounted. */
char *hook_sources(const char *files, const char *layer);
/* Raises the action to at least this. */
void hook_require(struct hook *hook, enum verdict action);
/* Whether it is already plain that the change will not go live. */
bool hook_is_stopped(const struct hook *hook);
/* Writes a file of the candidate. A failure is a rejection. */
int hook_write(struct hook *hook, const char *name, const char *text, mode_t mode);
/* Empties the candidate, which turns off a service that is on only with it. why may be NULL. */
void hook_turn_off(struct hook *hook, const char *why);
void hook_forget(struct hook *hook);
/* Prints the findings that matter, frees them, and returns the exit code. */
int hook_conclude(struct hook *hook);
