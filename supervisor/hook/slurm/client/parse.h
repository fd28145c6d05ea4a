/* Having Slurm's own client parse a rendered slurm.conf. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* `path` has the text of `conf`. Findings name the user's own files and lines. */
int parse_with_client(const struct conf *conf, const char *path, struct buffer *error,
		      struct buffer *warnings);
/* Whether the SPANK plugins of the config in that directory load here. */
bool parse_loads_plugstack(const char *directory, struct buffer *messages);
/* Rewrites what a Slurm program printed about a rendered file in the same way. Adds the lines that
 * it marks as errors to findings. `confs` ends with NULL. Line numbers are taken to be those of the
 * first, and keys are looked for in all. */
void parse_translate(const struct conf *const *confs, const char *output, struct buffer *findings);
