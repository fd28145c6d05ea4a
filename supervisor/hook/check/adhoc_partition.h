/* Partitions made with scontrol. A reconfigure deletes them and fails their jobs, so while they
 * have jobs they are carried along as lines of the controller's slurm.conf. */
#pragma once

#include "hook/check/review.h"

/* Moves the carried lines out of a conf that was read back. */
void carry_separate(struct conf *conf, struct conf *carried);
/* Adds the partition in this line of `scontrol -o show partition` to the candidate, without the
 * nodes in `gone`, which is sorted. */
void carry_partition(struct review *review, const char *shown, const struct list *gone);
/* Adds those that were carried before, for when the controller is not asked anew. */
void carry_again(struct review *review);
