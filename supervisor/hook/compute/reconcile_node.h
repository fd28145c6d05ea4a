/* One look at this node's record, and putting right what is amiss. */
#pragma once

#include "lib/base/buffer.h"

enum standing {
	STANDING_SETTLED,
	STANDING_BUSY,	  /* it drains, and has jobs */
	STANDING_DRAINED, /* it drains, and has none */
	STANDING_UNKNOWN, /* this slurmd has not registered */
	STANDING_UNHEARD, /* the controller does not answer */
};

/* With `impatient`, a slurmd that has not registered is made to try again. For the last two
 * standings, `why` says more. */
enum standing tend_node(bool impatient, struct buffer *why);
