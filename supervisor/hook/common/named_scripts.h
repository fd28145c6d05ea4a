/* The scripts of /config/slurm that slurm.conf names, as in TaskProlog=/etc/slurm/task.sh. They may
 * lack an execute bit, lie on a noexec mount, or be missing from a configless node. So the live
 * slurm.conf names a runner in their place, and the runner hands them to their interpreter.
 *
 * The runner finds them through HOOKS_FILE. For configless nodes, slurm.conf also has a comment
 * with each script's text, so that Slurm delivers a script and the line that needs it together. */
#pragma once

#include "hook/common/hook.h"
#include "hook/slurm/conf/conf.h"
#include "lib/base/fileset.h"

/* Beside slurm.conf. It has lines of "RUNNER /etc/slurm/SCRIPT". */
#define HOOKS_FILE "slurm-init.hooks"

/* Moves the scripts from `conf` to HOOKS_FILE, and names the runners of all keys but the four that
 * common/scripts.h knows. */
void named_scripts_render(struct hook *hook, struct conf *conf);
/* Whether this is the runner of a key that takes one program. */
bool named_scripts_is_program_runner(const char *name);
/* Adds one runner's scripts from HOOKS_FILE, relative to the directory and in order. Returns -1
 * with errno set. */
int named_scripts_list(const char *directory, const char *runner, struct list *names);
/* Adds one runner's scripts from the comments of a slurm.conf, in order. */
void named_scripts_unpack(const struct conf *conf, const char *runner, struct fileset *scripts);
/* Reports each script in those comments that this role runs, and whose interpreter is missing. */
void named_scripts_check_interpreters(const struct conf *conf, const char *role,
				      struct buffer *findings);
