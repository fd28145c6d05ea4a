/* Small files in which our programs keep state between runs. A write replaces one atomically. */
#pragma once

#include "lib/base/buffer.h"

enum state_place {
	ON_VOLUME,  /* outlasts the container, and a power cut */
	IN_RUN_DIR, /* lasts as long as the container, and only its owner can read it */
};

/* Appends the file to content, which may be NULL. Returns whether there is one. */
bool state_file_read(enum state_place place, const char *name, struct buffer *content);
/* `name` may have a directory in it, which is made. A file that has this content already is left
 * alone. `error` may be NULL. */
int state_file_write(enum state_place place, const char *name, const struct buffer *content,
		     struct buffer *error);
int state_file_write_line(enum state_place place, const char *name, const char *line,
			  struct buffer *error);
void state_file_remove(enum state_place place, const char *name);
