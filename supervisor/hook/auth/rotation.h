/* Taking the cluster from one key of auth/slurm to the next. */
#pragma once

/* On the volume: the position of the controller in control. */
#define ROTATION_POSITION_FILE "slurm-key/position"
