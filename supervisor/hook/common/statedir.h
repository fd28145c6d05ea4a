/* The directories that Slurm's daemons write to, above all StateSaveLocation. */
#pragma once

#include "hook/slurm/conf/conf.h"
#include "lib/base/account.h"

const char *statedir_path(const struct conf *conf);
/* Fails if this container could neither write there nor make it. It changes nothing. */
int statedir_check(const struct conf *conf, struct buffer *error);
/* Whether slurmctld saves its state in a file of this name. The directory may hold other things
 * too, such as a JWT key, a log or a core dump. */
bool statedir_is_state_file(const char *name);
/* Fails if slurmctld might be unable to save its state there. slurmctld reports no such failure
 * at a reconfigure or a stop, and the next slurmctld then starts on the last save that worked. */
int statedir_check_space(const struct conf *conf, struct buffer *error);
/* Call it before a change goes live. If the change turns accounting on, slurmctld is left free to
 * take the cluster id that slurmdbd will give it. */
void statedir_prepare_for_accounting(const struct conf *now, const struct conf *next);
/* Makes the parent of the path that a key names, which the daemons do not. `owner` may be NULL. */
void statedir_make_parent(const struct conf *conf, const char *key, const struct account *owner);
