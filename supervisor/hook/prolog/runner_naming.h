/* slurm.conf names the controller's runners only while they have scripts. */
#pragma once

#include "hook/common/hook.h"

/* Whether the live slurm.conf has to change for the scripts in hook->candidate. */
bool runner_naming_is_due(const struct hook *hook);
