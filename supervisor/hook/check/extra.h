/* The tenant's block: restricted Key=Value lines that are added to slurm.conf. */
#pragma once

#include "hook/slurm/conf/conf.h"

#define EXTRA_WATCH "extra"
#define EXTRA_FILE "extra.conf"

/* The keys that a tenant may not set, before the operator's settings change the list. */
void extra_default_reserved(struct list *keys);
/* Adds the block's settings to conf, in place of the operator's for the same keys. If anything is
 * wrong, it adds nothing and reports every problem. */
int extra_apply(const struct buffer *raw, const struct list *reserved, struct conf *conf,
		struct buffer *problems);
