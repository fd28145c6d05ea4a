/* A growing run of bytes that is always NUL-terminated. Zero-initialise it. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "lib/base/memory.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

/* What is added to a NULL buffer is dropped: pass NULL for an `error` that nobody will read. */
void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
/* Replaces the content with that of another buffer. */
void buffer_copy(struct buffer *buffer, const struct buffer *source);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
/* Adds a line, with no newline after the last one. Returns -1: `return buffer_line(error, ...)`. */
int buffer_line(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

const char *buffer_text(const struct buffer *buffer); /* never NULL */
bool buffer_equal(const struct buffer *a, const struct buffer *b);
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_drop_front(struct buffer *buffer, size_t length);
/* Takes out every occurrence of a text. */
void buffer_remove(struct buffer *buffer, const char *unwanted);
void buffer_trim_end(struct buffer *buffer);
/* Hands the text to the caller, who frees it, and empties the buffer. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
