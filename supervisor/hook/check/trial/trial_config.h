/* A copy of a config, changed so that a daemon can start on it with no cluster around it. */
#pragma once

#include "hook/check/review.h"

/* Beside a slurmctld's slurm.conf: the one for its clients. */
#define TRIAL_CLIENT_CONF "client.conf"

enum trial_config_option {
	TRIAL_CONFIG_SLURMD = 0,     /* only authentication, logging and the spool are changed */
	TRIAL_CONFIG_SLURMCTLD = 1,  /* also the state directory, the port and the site's scripts */
	TRIAL_CONFIG_WITH_STATE = 2, /* it gets the whole saved state, and must schedule nothing */
	TRIAL_CONFIG_WITH_ACCOUNTING = 4, /* from the cache in that state; else accounting is off */
};

/* Makes the directory, with a slurm.conf and links to the companions. Returns -1 with errno set. */
int trial_config_write(const struct review *review, const struct config *config, unsigned options,
		       const char *directory);
/* Adds a daemon's errors about the candidate's copy, with the user's own files and lines.
 */
void trial_config_explain(const struct review *review, const char *output, struct buffer *findings);
