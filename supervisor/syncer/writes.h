/* All that the syncer changes in Kubernetes: a pod's marks, and its eviction. */
#pragma once

#include "syncer/plan.h"

/* Makes the most urgent writes that the plan calls for. `knows_jobs` says that the report is
 * current, and `is_confirmed` that it answers this plan's orders. Returns when to call it again if
 * nothing changes. */
int64_t writes_make(const struct plan *plan, bool knows_jobs, bool is_confirmed);
