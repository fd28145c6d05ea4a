/* Names to a host list: the way back from hostlist_expand(). */
#pragma once

#include "lib/base/list.h"

/* "c[1-3,7],login", for names in any order. The caller frees it. */
char *fold_names(const struct list *names);
