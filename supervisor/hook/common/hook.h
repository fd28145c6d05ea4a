/* The context of a watch's check: what the init has passed to it, and what it has found so far. */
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
	bool dry_run; /* it may ask the live cluster, but must change nothing */

	/* What the check has found so far, a line each. */
	struct buffer rejections, holds, notes, warnings;
	enum verdict action;
};

/* Reads the environment. If the program was not run by a watch, it prints an error and exits. */
void hook_begin(struct hook *hook);
bool hook_is_role(const struct hook *hook, const char *role);
/* A path beside a generation's files, such as "notes/x". The caller frees it. */
char *hook_beside(const char *files, const char *relative);
/* The same for the directory with a layer's files as they were mounted. */
char *hook_sources(const char *files, const char *layer);
/* Raises the action to at least this. */
void hook_require(struct hook *hook, enum verdict action);
/* Whether the findings so far already keep the change from going live. */
bool hook_is_stopped(const struct hook *hook);
/* Writes a file of the candidate. A failure is a rejection. */
int hook_write(struct hook *hook, const char *name, const char *text, mode_t mode);
/* Empties the candidate, which turns off each service that is `onlyWith` this watch. `why` may be
 * NULL. */
void hook_turn_off(struct hook *hook, const char *why);
/* Frees the findings. */
void hook_forget(struct hook *hook);
/* Prints the rejections, or else the holds, or else the notes; and then the warnings. It frees the
 * findings, and returns the exit code. */
int hook_conclude(struct hook *hook);
