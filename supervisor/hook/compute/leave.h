/* Emptying the node when its container stops. */
#pragma once

/* Returns with no job left, a few seconds after the grace period at the latest. */
void leave_cluster(void);
