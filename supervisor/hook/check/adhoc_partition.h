/* Partitions made with scontrol. A reconfigure deletes them and fails their jobs, so for as long as
 * one has jobs, a line for it is added to the controller's slurm.conf. */
#pragma once

#include "hook/check/review.h"
#include "hook/slurm/client/partition_info.h"

/* Moves those added lines from a live slurm.conf to `adhoc`. */
void adhoc_partition_separate(struct conf *conf, struct conf *adhoc);
/* Adds the partition to the candidate, without the nodes in `gone`, which is sorted. */
enum slurm_result adhoc_partition_keep(struct review *review,
				       const struct partition_info *partition,
				       const char *conf_path, const struct list *gone,
				       struct buffer *error);
/* Adds those that the live slurm.conf has, for when the controller is not asked again. */
void adhoc_partition_keep_previous(struct review *review);
