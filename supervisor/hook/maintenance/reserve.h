/* Windows as Slurm's reservations. */
#pragma once

#include "hook/maintenance/round.h"

/* Makes, moves and deletes our reservations, and touches no other. */
void reserve_windows(struct round *round);
