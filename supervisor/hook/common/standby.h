/* What the hooks of a controller need to know when several containers share its volume. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/protocol/check.h"
#include "lib/protocol/lock.h"

#define CONTROLLER_ROLE "controller"
/* In LOCK_MODE_FILE: the host that holds the lock, if that is another. */
#define STANDBY_HOLDER "holder"
/* In a generation of the slurm watch that was taken from the volume, and can run here. */
#define STANDBY_FOLLOWED_NOTE GENERATION_NOTES "/followed"
/* Beside that, if it is the one before a change that was cut short and would harm jobs. */
#define STANDBY_REVERTED_NOTE GENERATION_NOTES "/reverted"

/* Whether this is the controller that judges changes, writes to the volume and acts on the cluster.
 */
bool standby_holds_lock(void);
/* "ctl", or "the other controller" if its name is not known. The caller frees it. */
char *standby_name_holder(void);
/* For a command that only that controller can carry out. Returns -1 anywhere else. */
int standby_refuse(const char *command, struct buffer *error);
/* A watch's `run`: on that controller, reconfigures slurmctld through the slurm watch, which
 * protects the jobs. `cause` is a plural, such as "keys". Returns the exit code. */
int standby_reload_controller(const char *cause);
