/* The directories that Slurm's daemons write to, above all StateSaveLocation. */
#pragma once

#include "hook/slurm/conf/conf.h"
#include "lib/base/account.h"

/* IN_RUN_DIR, from a start of slurmctld until it has answered. */
#define STATEDIR_UNPROVEN_FILE "slurmctld-unproven"

/* For messages about a state that slurmctld must not start on. */
#define START_CLEAN "SLURM_INIT_START_CLEAN"
#define START_RESTORED "SLURM_INIT_RESTORE"
#define WAY_OUT_RESTORE "or set " START_RESTORED " to the name of a backup in init/backups"
#define WAY_OUT_CLEAN                                                                              \
	"or set " START_CLEAN " to a new word, which moves the state aside and forgets all jobs"

const char *statedir_path(const struct conf *conf);
/* Fails if this container could neither write there nor make it. It changes nothing. */
int statedir_check(const struct conf *conf, struct buffer *error);
/* Whether slurmctld saves its state in a file of this name. The directory may hold other things
 * too, such as a JWT key, a log or a core dump. */
bool statedir_is_state_file(const char *name);
/* Adds the names of those files, also of one that is there only as NAME.old. */
void statedir_list_saved(const char *state, struct list *names);
/* Whether the file is missing, too short for its header, or begins with nothing but zeros. */
bool statedir_is_blank(const char *state, const char *name);
/* Whether that is so for any of them. slurmctld would pass over such a file in silence. */
bool statedir_looks_damaged(const char *state);
/* slurmctld takes a state that it may not read for none, and kills every job. So as root this gives
 * the state's files to SlurmUser, and as anyone else it fails if one cannot be read. */
int statedir_make_readable(const struct conf *conf, struct buffer *error);
/* Whether the directory would be lost with the container, or is in memory. */
bool statedir_is_transient(const char *state);
/* Fails if slurmctld might be unable to save its state there. slurmctld reports no such failure
 * at a reconfigure or a stop, and the next slurmctld then starts on the last save that worked. */
int statedir_check_space(const struct conf *conf, struct buffer *error);
/* Call it before a change goes live. If the change turns accounting on, slurmctld is left free to
 * take the cluster id that slurmdbd will give it. */
void statedir_prepare_for_accounting(const struct conf *now, const struct conf *next);
/* Makes the parent of the path that a key names, which the daemons do not. `owner` may be NULL. */
void statedir_make_parent(const struct conf *conf, const char *key, const struct account *owner);
