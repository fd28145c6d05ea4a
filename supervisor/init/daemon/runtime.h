/* The run directory. */
#pragma once

#include <stdbool.h>

/* Makes it ours alone for as long as this process lives, and clears what a killed predecessor
 * left there. Logs why not and returns -1. */
int runtime_claim(bool sidecar);
