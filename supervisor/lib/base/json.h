/* Small helpers over json-c. */
#pragma once

#include "lib/base/buffer.h"

struct json_object;

/* Leaves out a NULL text. Bytes that are not UTF-8, which JSON cannot carry, become '?'. */
void json_put_text(struct json_object *object, const char *key, const char *text);
/* A member as text, or `otherwise` if it is missing or null. */
const char *json_get_text(const struct json_object *object, const char *key, const char *otherwise);
void json_write(struct json_object *json, struct buffer *out);
