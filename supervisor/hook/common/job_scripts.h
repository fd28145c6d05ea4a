/* The prologs and epilogs that slurmd is running. */
#pragma once

#include <sys/types.h>

#include "lib/base/list.h"

/* Adds their pids. `member` is any process of slurmd's process group. */
void job_scripts_list(pid_t member, struct list *pids);
bool job_scripts_are_running(pid_t member);
