/* The JWT key. It is a layer of the slurm or slurmdbd watch, so that a new key is checked and
 * loaded like any change to slurm.conf or slurmdbd.conf. */
#pragma once

#include "hook/common/hook.h"
#include "hook/slurm/conf/conf.h"

/* Validates the layer's files, copies them to jwt/ in the candidate, and rewrites /config/jwt in
 * AuthAltParameters to that copy. live_directory is where the candidate will go live. */
int jwt_render(struct hook *hook, struct conf *conf, const char *live_directory);
/* Holds a change after which the daemon would not find the key that it is told to load. */
void jwt_require_key(struct hook *hook, const struct conf *conf, const char *live_directory);
/* With no cluster to look at, the key may yet be mounted, so its absence is only a warning. */
void jwt_warn_of_key(struct hook *hook, const struct conf *conf, const char *live_directory);
