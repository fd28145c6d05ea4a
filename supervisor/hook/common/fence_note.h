/* The note on the volume that says what is fenced. */
#pragma once

#include "hook/common/cordon.h"

/* Adds what is noted for the fence's watch. */
void fence_note_read(struct fence *fence);
/* An empty fence leaves no note. */
int fence_note_write(const struct fence *fence, struct buffer *error);
