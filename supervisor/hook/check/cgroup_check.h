/* The Slurm check's steps for cgroup.conf. */
#pragma once

#include "hook/check/review.h"

/* Removes IgnoreSystemd and EnableControllers from the candidate's cgroup.conf, if a slurmd will
 * read that copy: on a compute node, and on a configless controller. */
int cgroup_check_adapt(struct review *review);
/* Rejects a candidate that needs more than this container's cgroup offers, and notes limits that
 * Slurm would ignore. root is "", or a test's directory. */
void cgroup_check(struct review *review, const char *root);
/* Disables cgroups in a trial config, so that `slurmd -G` parses cgroup.conf but changes nothing.
 */
int cgroup_check_disable(const char *directory);
