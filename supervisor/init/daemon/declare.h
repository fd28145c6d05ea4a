/* Putting declarations into force, touching only what they change. */
#pragma once

#include "init/daemon/init.h"

/* Sets up the one watch whose files declare the rest, and empties `built_in`. */
int declare_first(struct init *init, struct spec *built_in, struct buffer *error);
/* If the init watch has new declarations, puts them into force and gives the watch the result. */
bool declare_advance(struct init *init);
