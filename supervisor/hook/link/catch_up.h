/* A configless container's standing. It also takes the controller's config where Slurm has failed
 * to deliver it. */
#pragma once

#include "hook/link/standing.h"

void catch_up_slurmd(struct standing *standing);
void catch_up_sackd(struct standing *standing);
