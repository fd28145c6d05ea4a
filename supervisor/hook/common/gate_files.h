/* The gate's directory, through which slurmctld's start, the gate and the check work together. It
 * is in /run because sidecars share that, and it belongs to SlurmUser. */
#pragma once

#define GATE_DIRECTORY "/run/slurmctld.gate"
/* A link to the real slurmctld. */
#define GATE_PROGRAM GATE_DIRECTORY "/program"
/* The files that the last slurmctld was let through with. A link to one of the directories here,
 * whose names begin with "config.". */
#define GATE_LATEST GATE_DIRECTORY "/latest"
/* Below the installation's prefix: the link to slurm-init-hook that slurmctld takes for itself. */
#define GATE_LINK "lib/slurm-init/slurmctld"
/* Set for the first pass through the gate, in which slurmctld has been stopped, not paused. */
#define GATE_STARTING "SLURM_INIT_GATE_STARTING"
/* slurmctld launches each script by executing that link's target, with this as the first argument.
 */
#define GATE_SCRIPT_LAUNCHER "slurm_script_launcher"
/* The link that slurmd takes for itself, in the same way. */
#define SLURMD_GATE_LINK "lib/slurm-init/slurmd"
