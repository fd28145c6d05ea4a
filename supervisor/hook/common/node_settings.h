/* What /config/init and the environment say of this node. docs/features/nodes.md has the keys. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* The watch slurm-node keeps them here, as a record. */
#define NODE_SETTINGS_DIRECTORY "/run/config/slurm-node"
#define NODE_SETTINGS_FILE "settings"

enum node_setting {
	SETTING_GROUP,
	SETTING_SWITCH_PATH,
	SETTING_FEATURES,
	SETTING_GRES,
	SETTING_GPUS,
	SETTING_WEIGHT,
	SETTING_INITIAL_STATE,
	SETTING_INITIAL_REASON,
	SETTING_GRACE,
	/* These five are the keys of nodesetUpdateJobPreemption. */
	SETTING_REQUEUES,
	SETTING_METHOD,
	SETTING_TIME_LIMIT,
	SETTING_PARTITIONS,
	SETTING_QOS,
	SETTING_COUNT,
};

#define NODE_NAME_RULE "up to 48 letters, digits, '.', '_' and '-'"

struct node_key {
	const char *name;
	bool (*is_valid)(const char *text);
	const char *expected;
	const char *usual;
	const char *joint; /* between the items, if it may be a list */
};

extern const struct node_key node_keys[SETTING_COUNT];

/* Zero-initialise it. Lists are joined with commas. */
struct node_settings {
	char *values[SETTING_COUNT];
};

#define AUTO_NODE_SETTINGS __attribute__((cleanup(node_settings_free)))

int node_settings_write(const struct node_settings *settings, const char *directory);
void node_settings_read(struct node_settings *settings, const char *directory);
void node_settings_free(struct node_settings *settings);

/* The value, or else its default, or else "". */
const char *node_setting(const struct node_settings *settings, enum node_setting which);
int64_t node_setting_ms(const struct node_settings *settings, enum node_setting which);
bool node_is_group(const char *text);
bool node_is_switch_path(const char *text);
