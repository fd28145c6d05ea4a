/* Where an image keeps Slurm's plugins. */
#pragma once

/* `slurm-init setup` makes this link to them. */
#define SLURM_PLUGIN_LINK "/usr/lib/slurm-init/slurm-plugins"
/* For glob() with GLOB_BRACE: that link, and the places that packagers use. */
#define SLURM_PLUGIN_DIRECTORIES                                                                   \
	"{" SLURM_PLUGIN_LINK                                                                      \
	",/{usr,usr/local,opt/slurm}/{lib,lib64,lib/*-linux-*}/{slurm,slurm-wlm}}"
