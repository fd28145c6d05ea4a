/* The CPUs and memory that this container may use. */
#include "node/allowance.h"

void allowance_describe(struct buffer *attributes)
{
	(void)attributes;
}
