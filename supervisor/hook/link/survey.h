/* What the controller's end asks Slurm. These may block, so they run in children. Each adds to the
 * record that the child prints. */
#pragma once

#include "lib/base/buffer.h"

/* Adds `uid`, which is SlurmUser's, and then the bundle of the config that slurmctld runs. Before
 * those it adds `source`, unless the live files are already newer. It adds only `uid` if slurmctld
 * does not answer, or if this controller stands by. */
void survey_running_config(bool stands_by, struct buffer *record);
/* `asks` has a section for each node, with its `ask` and whether it wants its `jobs`. The record
 * gets one too, with `viewed`, the `record` and the jobs, or else with `view-failed`. A section
 * with `no-munge` has that node drained instead. */
void survey_nodes(const struct buffer *asks, struct buffer *record);
