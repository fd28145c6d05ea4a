/* Where slurm-init finds its own things. */
#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

#define CONFIG_ROOT "/config"

static const char *setting(const char *variable, const char *usual)
{
	const char *value = getenv(variable);

	return value != NULL && value[0] == '/' ? value : usual;
}

const char *paths_config(void)
{
	return setting("SLURM_INIT_CONFIG_DIR", CONFIG_ROOT);
}

const char *paths_runtime(void)
{
	return setting("SLURM_INIT_RUN_DIR", "/run/slurm-init");
}

const char *paths_store(void)
{
	return setting("SLURM_INIT_STORE_DIR", "/var/lib/slurm/init");
}

char *paths_installed(const char *relative)
{
	AUTO_FREE char *program = link_read("/proc/self/exe");
	AUTO_FREE char *bin = path_parent(program != NULL ? program : "/usr/bin/slurm-init");
	AUTO_FREE char *prefix = path_parent(bin);

	return path_join(prefix, relative);
}

char *paths_rebase(const char *path, const char *root)
{
	if (!text_starts(path, CONFIG_ROOT "/"))
		return string_copy(path);
	return path_join(root, path + strlen(CONFIG_ROOT "/"));
}
