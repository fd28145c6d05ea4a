/* The four kinds of prolog and epilog script: checking a script, and naming the runners in
 * slurm.conf. hook/prolog runs them. */
#pragma once

#include "hook/common/hook.h"
#include "hook/slurm/conf/conf.h"

/* Has a link to the live scripts of each kind. */
#define SCRIPTS_LINKS "/run/config"

/* RebootProgram's. With no script of the user's, it ends the container. */
#define REBOOT_RUNNER "reboot"

struct script_kind {
	const char *name;	  /* of the mount, the watch and the runner */
	const char *key;	  /* in slurm.conf */
	const char *drain_reason; /* NULL if the scripts run on the controller */
	bool stops_at_failure;
};

/* NULL if no kind has that name. */
const struct script_kind *scripts_kind(const char *name);
/* False for hidden files and documentation. */
bool scripts_is_script(const char *path);
/* Removes a byte-order mark and CRLF line ends from the file, and checks its syntax if it is a
 * shell script. With runs_here, its interpreter must be installed. */
int scripts_check(const char *directory, const char *name, bool runs_here, struct buffer *error);
/* The same for each script of the candidate. */
void scripts_check_all(struct hook *hook);
/* The caller frees it. */
char *scripts_runner_path(const char *name);
/* Adds the runners to the conf, and moves the scripts that it names as named_scripts.h says. */
void scripts_add_runners(struct hook *hook, struct conf *conf);
/* Before slurmctld starts: adds to the live slurm.conf, which `conf` has, the runners of scripts
 * that have gone live since it was checked. */
int scripts_add_live_runners(struct conf *conf, struct buffer *error);
bool scripts_names_runner(const struct conf *conf, const struct script_kind *kind);
/* Whether the directory has a script. */
bool scripts_are_in(const char *path);
