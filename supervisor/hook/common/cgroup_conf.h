/* What slurm.conf and cgroup.conf require of a node's cgroup. */
#pragma once

#include "hook/slurm/conf/conf.h"

#define CGROUP_CONF "cgroup.conf"

/* Errors are ignored: a missing file is allowed, and the Slurm check rejects a broken one. */
void cgroup_conf_read(struct conf *conf, const struct conf *slurm, const char *directory);
bool cgroup_conf_is_on(const struct conf *conf, const char *key);
/* Notes each Constrain key that slurm.conf leaves without effect. */
void cgroup_conf_note_ignored(const struct conf *conf, const struct conf *slurm,
			      struct buffer *notes);
/* Reports what the two files require and this container's cgroup lacks. Returns -1 if slurmd could
 * not use cgroups at all. root is "", or a test's directory. */
int cgroup_conf_compare(const struct conf *conf, const struct conf *slurm, const char *root,
			struct buffer *findings);
/* Prepares the container's cgroup for a slurmd that is about to start. `slurm` is empty if a
 * configless node has no config yet. `report` may get lines for the log even on success. */
int cgroup_conf_prepare(const struct conf *slurm, const char *directory, struct buffer *report);
