/* How our own processes pass values. */
#include "lib/base/record.h"

#include <stdlib.h>
#include <string.h>

void record_put(struct buffer *record, const char *key, const char *value)
{
	if (value == NULL)
		return;
	buffer_printf(record, "%s=%s", key, value);
	buffer_append(record, "", 1);
}

void record_put_number(struct buffer *record, const char *key, int64_t value)
{
	AUTO_FREE char *text = string_format("%jd", (intmax_t)value);

	record_put(record, key, text);
}

void record_put_list(struct buffer *record, const char *key, const struct list *values)
{
	for (size_t i = 0; i < values->count; i++)
		record_put(record, key, values->items[i]);
}

static const char *next_value(const struct buffer *record, const char *key, size_t *offset)
{
	size_t length = strlen(key);

	while (*offset < record->length) {
		const char *item = record->data + *offset;

		*offset += strlen(item) + 1;
		if (strncmp(item, key, length) == 0 && item[length] == '=')
			return item + length + 1;
	}
	return NULL;
}

const char *record_get(const struct buffer *record, const char *key)
{
	size_t offset = 0;

	return next_value(record, key, &offset);
}

int64_t record_get_number(const struct buffer *record, const char *key)
{
	const char *text = record_get(record, key);

	return text != NULL ? strtoll(text, NULL, 10) : 0;
}

void record_get_list(const struct buffer *record, const char *key, struct list *values)
{
	size_t offset = 0;

	for (const char *value; (value = next_value(record, key, &offset)) != NULL;)
		list_add(values, value);
}

const char *record_text(const struct buffer *record, const char *key)
{
	const char *text = record_get(record, key);

	return text != NULL ? text : "";
}

bool record_next_section(const struct buffer *record, const char *key, size_t *offset,
			 struct buffer *section)
{
	const char *first = next_value(record, key, offset), *next;
	size_t ahead = *offset, prefix = strlen(key) + 1;

	buffer_free(section);
	if (first == NULL)
		return false;
	next = next_value(record, key, &ahead);
	*offset = next != NULL ? (size_t)(next - prefix - record->data) : record->length;
	buffer_append(section, first - prefix, (size_t)(record->data + *offset - (first - prefix)));
	return true;
}
