/* The settings under compute.pyxis. */
#pragma once

#include "lib/yaml/decode.h"

#define PYXIS_DIRECTORY "/run/config/pyxis"
/* The line that loads the plugin in this container. plugstack.conf includes it. */
#define PYXIS_PLUGSTACK PYXIS_DIRECTORY "/plugstack.conf"
/* As a pattern it may match nothing. A configless slurmctld would wait a minute for a missing file.
 */
#define PYXIS_INCLUDE "include " PYXIS_PLUGSTACK "*"

struct pyxis_settings {
	bool enabled, mount_home, remap_root;
	struct list options;
};

extern const struct table pyxis_settings_table;
