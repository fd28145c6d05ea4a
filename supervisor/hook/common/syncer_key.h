/* The watch `syncer`, which has the syncer's key and the settings of the service slurm-syncer. */
#pragma once

#define SYNCER_WATCH "syncer"
#define SYNCER_DIRECTORY "/run/config/syncer"
