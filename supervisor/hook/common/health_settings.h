/* The settings of the health checks, and where their scripts are. */
#pragma once

#include "lib/yaml/decode.h"

#define HEALTH_WATCH "health"
#define HEALTH_SCRIPTS "/run/config/" HEALTH_WATCH

struct health_settings {
	int64_t interval_ms, timeout_ms; /* 0 is never */
};

extern const struct table health_settings_table;
