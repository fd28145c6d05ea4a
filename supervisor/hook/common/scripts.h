/* Prolog and epilog scripts of all four kinds, and the runners in the image that run them. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* In /etc/slurm: lines of "KIND PATH" for the operator's hooks that a runner has taken over. */
#define HOOKS_FILE "slurm-init.hooks"

struct script_kind {
	const char *name; /* of the mount, the watch and the runner */
	const char *key;
	const char *drain_reason; /* NULL if it does not run on a node */
	bool stops_at_failure;
};

const struct script_kind *scripts_kind(const char *name);
/* Names the runners in the conf. A hook of the operator's that lies in the mount, from where
 * nothing may be executable, is handed to its runner. */
int scripts_add_runners(struct conf *conf, const char *directory, struct buffer *error);
/* Whether a file in a mount is one to run. */
bool scripts_is_script(const char *path);
/* Leaves a script as its interpreter can read it, and judges it if that is a shell. */
int scripts_check_one(const char *directory, const char *name, bool runs_here,
		      struct buffer *error);
