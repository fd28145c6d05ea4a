/* Windows as Slurm's reservations. */
#pragma once

#include "hook/maintenance/reconcile.h"

/* Makes, moves and deletes our reservations, and touches no other. */
void reserve_windows(struct reconcile *pass);
