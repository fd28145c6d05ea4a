/* Having Slurm's own client parse a rendered slurm.conf. */
#pragma once

#include "hook/slurm/conf/conf.h"

/* `path` has the text of `conf`. Findings name the user's own files and lines. */
int parse_with_client(const struct conf *conf, const char *path, struct buffer *error,
		      struct buffer *warnings);
/* Rewrites what a Slurm program printed about a rendered file in the same way. Adds the lines that
 * it marks as errors to findings. */
void parse_translate(const struct conf *conf, const char *output, struct buffer *findings);
