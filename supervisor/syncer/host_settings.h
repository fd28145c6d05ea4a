/* A host's labels as settings of its Slurm node. */
#pragma once

#include "syncer/objects.h"

/* A file for /config/init.d with the node's features and switch path, or NULL if the host gives it
 * neither. The caller frees it. */
char *host_settings_format(const struct host *host, const char *group);
