/* The host's CPUs as Slurm numbers them, and how to tell it which of them a container has. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

/* Adds the NodeName attributes for at most `quota` of the CPUs that this process may run on. */
void resource_limits_cpus_describe(const char *root, int64_t quota, struct buffer *attributes);
