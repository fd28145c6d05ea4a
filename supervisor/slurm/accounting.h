/* The slurmdbd that a slurm.conf names. */
#pragma once

#include "slurm/ask.h"

/* "host:port", which the caller frees, or NULL if it uses none. */
char *accounting_place(const struct conf *conf);
enum ask_result accounting_reach(const struct conf *conf);
/* Whether this is what a client prints when slurmdbd is too old to understand it. */
bool accounting_says_older(const char *output);
