/* A service's directory: what s6 and the launcher find there. */
#pragma once

#include "init/service/service.h"

/* Makes the directory, and opens the service's two FIFOs. Returns -1 with errno set. */
int layout_create(struct service *service);
/* Whether the two declarations give different launch files. */
bool layout_differs(const struct service_spec *a, const struct service_spec *b);
/* Writes the file that the next launcher reads. Returns -1 with errno set. */
int layout_write_launch(const struct service_spec *spec, const char *directory);
/* Also ends the service's s6-supervise. */
void layout_remove(const struct service *service);
