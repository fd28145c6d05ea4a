/* The node's health checks: the scripts of /config/health. */
#pragma once

#include <stdbool.h>

/* Runs them before slurmd's first start. Returns false if one fails, as SELF_UNHEALTHY_FILE then
 * says. */
bool health_check_at_start(void);
