/* The settings of the health checks. */
#include "hook/common/health_settings.h"

#define AT(member) .offset = offsetof(struct health_settings, member)
static const struct field fields[] = {
	{"compute.health.interval", FIELD_SECONDS, AT(interval_ms)},
	{"compute.health.timeout", FIELD_SECONDS, AT(timeout_ms)},
};
static const struct health_settings defaults = {.interval_ms = 300000, .timeout_ms = 60000};
const struct table health_settings_table = TABLE_OF(struct health_settings, fields, &defaults);
