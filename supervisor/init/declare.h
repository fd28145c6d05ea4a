/* Putting declarations into force, touching only what they change. */
#pragma once

#include "init/init.h"

/* Sets up the one watch whose files declare the rest. */
int declare_first(struct init *init, struct buffer *error);
