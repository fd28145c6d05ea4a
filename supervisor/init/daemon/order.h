/* The order in which services start and stop, and when the container is ready or ends. */
#pragma once

#include "init/daemon/init.h"

/* Returns whether anything happened that others may have been waiting for. */
bool order_advance(struct init *init, int64_t now_ms);
/* What a waiting service waits for, or NULL. The caller frees it. */
char *order_obstacle(const struct init *init, const struct service *service);
/* What keeps the container from being ready, or NULL. The caller frees it. */
char *order_unready(const struct init *init);
/* Ends the container if a failure calls for that. Returns when to ask again. */
int64_t order_judge(struct init *init, int64_t now_ms);
bool order_all_stopped(const struct init *init);
