/* Putting off a reload of slurmd that would lose a job. */
#pragma once

#include <stdbool.h>

/* For slurmd's successor. If the slurmd that has forked it is running a job's prolog or epilog,
 * this has that slurmd carry on, and returns true once those scripts have ended. */
bool late_reload_await_scripts(void);
