/* slurmctld's StateSaveLocation. */
#pragma once

#include "slurm/conf.h"

const char *statedir_path(const struct conf *conf);
/* Fails if this container could neither write there nor make it. It changes nothing. */
int statedir_check(const struct conf *conf, struct buffer *error);
