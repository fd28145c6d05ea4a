/* The steps of the service slurm-lock that take time. Each runs in a child, and prints why it has
 * failed. */
#pragma once

#include "hook/controller/lock/situation.h"
#include "lib/base/child.h"

/* Has the slurm watch take the stored generation, and then judge the mounts again. */
void task_follow(struct child *child);
/* Prepares the state, and has this container's backup slurmctld take control. */
void task_take_control(struct child *child, const struct situation *situation);
/* Exits with the slurm_result of a connection to the controller of this rank. */
void task_probe(struct child *child, const struct situation *situation, size_t rank);
void task_restart_daemon(struct child *child);

/* These do not wait. A backup slurmctld does not report a reload, so this does that for it. */
void task_answer_reload(void);
/* How many containers are connected to this controller's slurm-link, or have tried to be. */
int64_t task_count_contacts(void);
