/* How our own processes pass values: "key=value", each ended by a NUL. A list repeats its key. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

void record_put(struct buffer *record, const char *key, const char *value);
void record_put_number(struct buffer *record, const char *key, int64_t value);
void record_put_list(struct buffer *record, const char *key, const struct list *values);
/* A key that is not there gives NULL, 0 or nothing. */
const char *record_get(const struct buffer *record, const char *key);
int64_t record_get_number(const struct buffer *record, const char *key);
void record_get_list(const struct buffer *record, const char *key, struct list *values);
