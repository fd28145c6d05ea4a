/* Putting declarations into force, touching only what they change. */
#pragma once

#include "init/daemon/init.h"

/* Sets up the one watch whose files declare the rest, and empties `built_in`. */
int declare_first(struct init *init, struct spec *built_in, struct buffer *error);
