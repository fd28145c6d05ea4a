/* A container's limits as the attributes of a NodeName line. */
#pragma once

#include "lib/base/buffer.h"

/* Adds attributes such as " CPUs=4 RealMemory=8192". A resource with no limit is left for slurmd to
 * detect. With a cpuset, or a quota and GPUs, CpuSpecList has the CPUs that jobs do not get. root
 * is
 * "", or a test's directory. */
void resource_limits_describe(const char *root, bool has_gpus, struct buffer *attributes);
