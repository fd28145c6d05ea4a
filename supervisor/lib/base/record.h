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
/* The same as record_get(), but "" for a key that is not there. */
const char *record_text(const struct buffer *record, const char *key);
/* A record may hold several things, each of which begins with the same key. This replaces `section`
 * with the next one from *offset on. Returns false if there is none. */
bool record_next_section(const struct buffer *record, const char *key, size_t *offset,
			 struct buffer *section);
