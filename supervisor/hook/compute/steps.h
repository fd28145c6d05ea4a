/* The job steps that run in this container, which can be seen without the controller. */
#pragma once

#include <stdbool.h>

bool steps_any(void);
bool steps_has_job(const char *number);
/* Kills each slurmstepd, so that it reports nothing, and all that it has started. */
void steps_kill(void);
