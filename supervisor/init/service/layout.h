/* A service's directory: what s6 and the launcher find there. */
#pragma once

#include "init/service/service.h"

/* Makes it, and opens the service's two FIFOs. Returns -1 with errno set. */
int layout_create(struct service *service);
/* Whether the launcher would be told something else. */
bool layout_differs(const struct service_spec *a, const struct service_spec *b);
/* Tells the next launcher of the declaration. Returns -1 with errno set. */
int layout_write_launch(const struct service_spec *spec, const char *directory);
/* Dismisses its supervisor too. */
void layout_remove(const struct service *service);
