/* What makes one entry sound, apart from its links to others. */
#pragma once

#include "lib/spec/spec.h"

int validate_service(const struct service_spec *service, struct buffer *error);
int validate_watch(const struct watch_spec *watch, struct buffer *error);
/* Where the entry gave this key, or else where it was declared. */
const struct yaml_node *entry_place(const struct entry *entry, const char *key);
