/* The JWT key. It is a layer of slurm.conf's or slurmdbd.conf's generation, so that a new key is
 * checked and loaded just as any other change to them. */
#pragma once

#include "hook/common/hook.h"
#include "hook/slurm/conf/conf.h"

/* Judges the layer's files, copies them to jwt/ in the candidate, and points at that copy where the
 * conf names /config/jwt. live_directory is where the candidate will appear. */
int jwt_render(struct hook *hook, struct conf *conf, const char *live_directory);
/* Holds a change after which the daemon would not find the key that it is told to load. */
void jwt_require_key(struct hook *hook, const struct conf *conf, const char *live_directory);
