/* Small helpers over json-c. */
#include "lib/base/json.h"

#include <json-c/json.h>

/* The length of the well-formed UTF-8 sequence at text, or 0. */
static size_t sequence_length(const unsigned char *text)
{
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	unsigned char low = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
	unsigned char high = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;

	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc2 || text[0] > 0xf4 || text[1] < low || text[1] > high)
		return 0;
	for (size_t i = 2; i < length; i++)
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

struct json_object *json_new_text(const char *text)
{
	AUTO_FREE char *clean = string_copy(text);

	for (char *at = clean; *at != '\0';) {
		size_t length = sequence_length((const unsigned char *)at);

		if (length == 0)
			*at = '?';
		at += length;
	}
	return json_object_new_string(clean);
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	if (text != NULL)
		json_object_object_add(object, key, json_new_text(text));
}

const char *json_get_text(const struct json_object *object, const char *key, const char *otherwise)
{
	struct json_object *member = json_object_object_get(object, key);

	return member != NULL ? json_object_get_string(member) : otherwise;
}

struct json_object *json_at(struct json_object *object, const char *pointer)
{
	struct json_object *found = NULL;

	return json_pointer_get(object, pointer, &found) == 0 ? found : NULL;
}

const char *json_text_at(struct json_object *object, const char *pointer)
{
	return json_object_get_string(json_at(object, pointer));
}

size_t json_length(const struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void json_write(struct json_object *json, struct buffer *out)
{
	buffer_printf(out, "%s\n",
		      json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY |
								   JSON_C_TO_STRING_SPACED |
								   JSON_C_TO_STRING_NOSLASHESCAPE));
}
