/* The CPUs and memory that this container may use, which are often less than the host has. */
#pragma once

#include "base/buffer.h"

/* Adds them as attributes of a NodeName line, such as " CPUs=4 RealMemory=8192". What is not
 * limited is left out, for slurmd to find. */
void allowance_describe(struct buffer *attributes);
