/* Small helpers over json-c. */
#pragma once

#include "lib/base/buffer.h"

struct json_object;

/* Bytes that are not UTF-8, which JSON cannot carry, become '?'. */
struct json_object *json_new_text(const char *text);
/* The same as a member, which is left out if the text is NULL. */
void json_put_text(struct json_object *object, const char *key, const char *text);
/* A member as text, or `otherwise` if it is missing or null. */
const char *json_get_text(const struct json_object *object, const char *key, const char *otherwise);
/* What a JSON pointer such as "/spec/nodeName" leads to, or NULL. The object, which may be NULL,
 * owns it. */
struct json_object *json_at(struct json_object *object, const char *pointer);
const char *json_text_at(struct json_object *object, const char *pointer);
/* 0 for anything but an array. */
size_t json_length(const struct json_object *array);
void json_write(struct json_object *json, struct buffer *out);
