/* Where slurm-init finds its own files. The const strings need no freeing. */
#pragma once

#include "lib/base/list.h"

/* Each can be moved with the variable named, for running outside an image. */
const char *paths_config(void);	 /* SLURM_INIT_CONFIG_DIR, /config */
const char *paths_runtime(void); /* SLURM_INIT_RUN_DIR, /run/slurm-init */
const char *paths_store(void);	 /* SLURM_INIT_STORE_DIR, /var/lib/slurm/init */

/* A path below the prefix that this program is installed in. The caller frees it. */
char *paths_installed(const char *relative);
/* A declared path, with a leading /config moved to root, and a leading /var/lib/slurm/init
 * to paths_store().
 * The caller frees it. */
char *paths_rebase(const char *path, const char *root);

/* Sidecars share /run, so each has a run directory of its own, named after its first service. */
void paths_become_sidecar(const char *name);
/* Writes this container's identity into the run directory, so that paths_runtime() finds the
 * directory in processes that did not inherit our environment. */
int paths_mark_sidecar(void);
bool paths_is_sidecar(void);
/* Adds the run directories of all sidecars. */
void paths_sidecars(struct list *run_directories);
