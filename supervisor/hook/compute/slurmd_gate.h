/* Starting slurmd behind its gate, and the config on which a configless one starts. */
#pragma once

#include "lib/base/list.h"

/* Before a start: puts the config that slurmd is to run where slurmd and its clients read it. That
 * is the last one that worked, or the next one if slurm-link has asked for a restart on it. Returns
 * false if slurmd had better fetch its config. */
bool slurmd_gate_restore(void);
/* Becomes slurmd, such that each reload passes the gate. With `restored`, a configless one runs the
 * config that slurmd_gate_restore() has chosen, and else it fetches one. */
_Noreturn void slurmd_gate_enter(struct list *command, bool configless, bool restored);
