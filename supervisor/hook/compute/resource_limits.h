/* The CPUs and memory that this container may use, which are often less than the host has. */
#pragma once

#include "lib/base/buffer.h"

/* Adds the limits as attributes of a NodeName line, such as " CPUs=4 RealMemory=8192". A resource
 * with no limit is left for slurmd to detect. With a cpuset, CpuSpecList has the other CPUs.
 * root is "", or a test's directory. */
void resource_limits_describe(const char *root, struct buffer *attributes);
