/* Where slurm-init finds its own files. */
#include "lib/base/paths.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

#define CONFIG_ROOT "/config"
#define DEFAULT_STORE "/var/lib/slurm/init"
#define RUN_DIR_VARIABLE "SLURM_INIT_RUN_DIR"
#define DEFAULT_RUN_DIR "/run/slurm-init"
#define CONTAINER_IDENTITY "/proc/self/ns/mnt"
#define CONTAINER_FILE "container"

static const char *setting(const char *variable, const char *fallback)
{
	const char *value = getenv(variable);

	return value != NULL && value[0] == '/' ? value : fallback;
}

const char *paths_config(void)
{
	return setting("SLURM_INIT_CONFIG_DIR", CONFIG_ROOT);
}

void paths_sidecars(struct list *run_directories)
{
	glob_t found = {0};

	glob(DEFAULT_RUN_DIR "+*", GLOB_ONLYDIR, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		list_add(run_directories, found.gl_pathv[i]);
	globfree(&found);
}

void paths_become_sidecar(const char *name)
{
	AUTO_FREE char *directory = string_format(DEFAULT_RUN_DIR "+%s", name);

	setenv(RUN_DIR_VARIABLE, directory, 0);
}

int paths_mark_sidecar(void)
{
	AUTO_FREE char *container = link_read(CONTAINER_IDENTITY);
	AUTO_FREE char *path = path_join(paths_runtime(), CONTAINER_FILE);

	return container != NULL ? file_write_text(path, container, 0644) : -1;
}

bool paths_is_sidecar(void)
{
	return text_starts(paths_runtime(), DEFAULT_RUN_DIR "+");
}

/* The kernel reuses namespace numbers, so if two directories name ours, the newer one is right. */
static void find_own_sidecar(void)
{
	AUTO_FREE char *container = link_read(CONTAINER_IDENTITY);
	AUTO_LIST struct list directories = {0};
	time_t latest = 0;

	paths_sidecars(&directories);
	for (size_t i = 0; container != NULL && i < directories.count; i++) {
		AUTO_FREE char *path = path_join(directories.items[i], CONTAINER_FILE);
		AUTO_FREE char *owner = file_read_line(path);
		struct stat status;

		if (text_equal(owner, container) && stat(path, &status) == 0 &&
		    status.st_mtime >= latest) {
			setenv(RUN_DIR_VARIABLE, directories.items[i], 1);
			latest = status.st_mtime;
		}
	}
}

const char *paths_runtime(void)
{
	if (getenv(RUN_DIR_VARIABLE) == NULL && !file_exists(DEFAULT_RUN_DIR))
		find_own_sidecar();
	return setting(RUN_DIR_VARIABLE, DEFAULT_RUN_DIR);
}

const char *paths_store(void)
{
	return setting("SLURM_INIT_STORE_DIR", DEFAULT_STORE);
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
	if (text_starts(path, DEFAULT_STORE "/"))
		return path_join(paths_store(), path + strlen(DEFAULT_STORE "/"));
	if (!text_starts(path, CONFIG_ROOT "/"))
		return string_copy(path);
	return path_join(root, path + strlen(CONFIG_ROOT "/"));
}
