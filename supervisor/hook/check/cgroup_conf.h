/* What slurm.conf and cgroup.conf ask of a node's cgroup. */
#pragma once

#include "hook/check/review.h"

/* Takes the keys out of the candidate's cgroup.conf with which slurmd would arrange cgroups by
 * itself. It does so wherever a slurmd of ours will read the file. */
int cgroup_conf_adapt(struct review *review);
/* Rejects a candidate that this container's cgroup cannot serve, and notes limits that Slurm
 * would ignore. root is "", or a test's tree. */
int cgroup_conf_check(struct review *review, const char *root);
/* Overwrites the cgroup.conf of a mockup, so that `slurmd -G` parses it but touches no cgroup. */
int cgroup_conf_disarm(const char *directory);
/* Readies the container's cgroup for a slurmd that starts on this slurm.conf, which is empty if it
 * is not known yet. What is worth a line in the log is added to `report`, also on success. */
int cgroup_conf_prepare(const struct conf *slurm, const char *directory, struct buffer *report);
