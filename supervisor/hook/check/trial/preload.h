/* What the preloaded library and the check agree on. */
#pragma once

/* Below the installation's prefix. */
#define PRELOAD_LIBRARY "lib/slurm-init/preload.so"
/* The pid of the check. Only its descendants may connect to the trial. */
#define PRELOAD_OWNER "SLURM_INIT_TRIAL_OWNER"
/* Set only for a client, to the "UID:GID" that it is to pass for. It connects to PRELOAD_SOCKET in
 * the directory of its SLURM_CONF. */
#define PRELOAD_CLIENT "SLURM_INIT_TRIAL_CLIENT"
#define PRELOAD_SOCKET "socket"
/* Set for a daemon, to the path of a slurm.conf that has no nodes. */
#define PRELOAD_SHORT_CONF "SLURM_INIT_TRIAL_SHORT_CONF"
/* Set for a daemon whose calls to nodes are to hang, and not to be refused. */
#define PRELOAD_SILENT_NODES "SLURM_INIT_TRIAL_SILENT_NODES"
/* Set for a daemon whose clock is to jump, so that its timers have run when it first answers. */
#define PRELOAD_RUN_TIMERS "SLURM_INIT_TRIAL_RUN_TIMERS"
/* The port that the trial is told slurmdbd has. */
#define PRELOAD_DATABASE_PORT 1
