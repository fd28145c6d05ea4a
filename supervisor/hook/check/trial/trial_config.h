/* A copy of a config, changed so that a daemon can start on it with no cluster around it. */
#pragma once

#include "hook/check/review.h"

enum trial_config_purpose {
	TRIAL_CONFIG_SLURMCTLD, /* also with no state, no database, no port and no site code */
	TRIAL_CONFIG_SLURMD,	/* only with no munge */
};

/* Makes the directory, with a slurm.conf and links to the companions. Returns -1 with errno set. */
int trial_config_write(const struct review *review, const struct config *config,
		       enum trial_config_purpose purpose, const char *directory);
/* Adds a daemon's errors about the candidate's copy, with the user's own files and lines.
 */
void trial_config_explain(const struct review *review, const char *output, struct buffer *findings);
/* Writes a conf's pairs, but for the keys that match a glob, a line for each of its lines. */
void trial_config_render(const struct conf *conf, const struct list *dropped, struct buffer *text);
