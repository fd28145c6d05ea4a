/* slurmctld's StateSaveLocation. */
#pragma once

#include "hook/slurm/conf/conf.h"

const char *statedir_path(const struct conf *conf);
/* Fails if this container could neither write there nor make it. It changes nothing. */
int statedir_check(const struct conf *conf, struct buffer *error);
/* Fails if slurmctld might be unable to save its state there. It does not say so when it is
 * reconfigured or stopped, and its successor then starts on the state of the last good save. */
int statedir_check_room(const struct conf *conf, struct buffer *error);
