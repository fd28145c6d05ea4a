/* The slurmdbd that a slurm.conf names. */
#pragma once

#include "hook/slurm/client/ask.h"

/* "host:port", which the caller frees, or NULL if it uses none. */
char *accounting_place(const struct conf *conf);
enum ask_result accounting_reach(const struct conf *conf);
/* As a cluster turns accounting on: lets it take the id that slurmdbd will give it. */
void accounting_welcome(const struct conf *now, const struct conf *next);
/* Whether this is what a client prints when slurmdbd is too old to understand it. */
bool accounting_says_older(const char *output);
