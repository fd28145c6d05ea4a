/* The generations that are in force on this controller, and on its sidecars. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define LIVE_ROLE "controller"

/* Zero-initialise it. */
struct live {
	struct list watches;
	struct list generations; /* for each watch; "" if it has none */
};

#define AUTO_LIVE __attribute__((cleanup(live_free)))

/* Fails unless this is a controller whose init runs and takes the caller for an admin. The init
 * keeps these generations until this process ends. */
int live_ask(struct live *live, struct buffer *error);
/* The directory of the watch's generation, or NULL. */
const char *live_generation(const struct live *live, const char *watch);
void live_free(struct live *live);
