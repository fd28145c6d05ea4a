/* A growing run of bytes that is always NUL-terminated. */
#include "lib/base/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(struct buffer *buffer, size_t more)
{
	size_t needed = buffer->length + more + 1;

	if (buffer->data != NULL && needed <= buffer->capacity)
		return;
	buffer->capacity = MAX(needed, buffer->capacity * 2);
	buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
	if (buffer == NULL)
		return;
	reserve(buffer, length);
	if (length > 0)
		memcpy(buffer->data + buffer->length, bytes, length);
	buffer->length += length;
	buffer->data[buffer->length] = '\0';
}

void buffer_copy(struct buffer *buffer, const struct buffer *source)
{
	buffer_free(buffer);
	buffer_append(buffer, source->data, source->length);
}

void buffer_add(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	int saved = errno;
	char *text = NULL;
	int length = vasprintf(&text, format, arguments);

	if (length >= 0) {
		buffer_append(buffer, text, (size_t)length);
		free(text);
	}
	errno = saved;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

int buffer_line(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	if (buffer != NULL && buffer->length > 0)
		buffer_printf(buffer, "\n");
	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
	return -1;
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data != NULL ? buffer->data : "";
}

bool buffer_equal(const struct buffer *a, const struct buffer *b)
{
	return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	if (length < buffer->length) {
		buffer->length = length;
		buffer->data[length] = '\0';
	}
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
	length = MIN(length, buffer->length);
	if (length == 0)
		return;
	buffer->length -= length;
	memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

void buffer_remove(struct buffer *buffer, const char *unwanted)
{
	AUTO_FREE char *whole = buffer_take(buffer);
	const char *rest = whole;

	for (const char *at; (at = strstr(rest, unwanted)) != NULL; rest = at + strlen(unwanted))
		buffer_append(buffer, rest, (size_t)(at - rest));
	buffer_add(buffer, rest);
}

void buffer_trim_end(struct buffer *buffer)
{
	while (buffer->length > 0 && isspace((unsigned char)buffer->data[buffer->length - 1]))
		buffer_truncate(buffer, buffer->length - 1);
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->data != NULL ? buffer->data : string_copy("");

	*buffer = (struct buffer){0};
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
